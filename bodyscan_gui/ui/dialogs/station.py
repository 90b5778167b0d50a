"""Measuring and saving the focal length of a fixed camera."""

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QShowEvent
from PySide6.QtWidgets import QWidget

from bodyscan_gui.errors import InputError
from bodyscan_gui.fitting.station import focal_35mm_from_station, focal_px_of
from bodyscan_gui.intake.photos import PHOTO_SUFFIXES, read_photo
from bodyscan_gui.intake.units import parse_length_cm
from bodyscan_gui.support.arrays import Pixels
from bodyscan_gui.ui.look.colours import BACKDROP, BODY
from bodyscan_gui.ui.state.details import with_unit
from bodyscan_gui.ui.state.fitting import size_key
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import ask_file, pattern
from bodyscan_gui.ui.widgets.form import line
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import button, captioned, column, label, row
from bodyscan_gui.ui.widgets.pictures import PictureView, to_image

_STEPS = (
    "1.  Stand a pole of known length upright where patients stand, and photograph it. Choose that photo here, "
    "or take it with the webcam under Import.\n\n"
    "2.  Click its two ends here, and type its length and its distance from the lens.\n\n"
    "The focal length then serves every picture of this size that records none of its own."
)


class RulerView(PictureView):
    def __init__(self) -> None:
        super().__init__(BACKDROP)
        self.ends: list[QPointF] = []
        """In the picture's pixels."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        picture = self.picture_rect()
        if picture.contains(event.position()) and not self.image.isNull():
            end = (event.position() - picture.topLeft()) * self.image.width() / picture.width()
            self.ends = [*self.ends, end] if len(self.ends) == 1 else [end]
            self.update()

    def paint_over(self, painter: QPainter, picture: QRectF) -> None:
        ends = [picture.topLeft() + end * picture.width() / self.image.width() for end in self.ends]
        painter.setPen(QPen(QColor(BODY), 2))
        painter.drawPolyline(ends)
        for end in ends:
            painter.drawLine(end - QPointF(10, 0), end + QPointF(10, 0))


class StationPage(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self.ruler, self.notice = RulerView(), Notice()
        self.length = line("Length of the pole", hint="200 cm")
        self.distance = line("Distance from the lens", hint="2.5 m")
        self.save, self.clear = button("Save the station", self._save), button("Forget it", self._forget)
        self.choose = button("Choose the photo…", self._choose_photo)
        form = column(
            label(_STEPS, "muted", wrap=True),
            captioned("Length of the pole", self.length),
            captioned("From the lens", self.distance),
            row(self.choose, self.save, self.clear, None),
            self.notice,
            None,
            gap=10,
        )
        self.ruler.setFixedWidth(320)
        self.setLayout(column(12, row(self.ruler, form, gap=16), gap=0))

    def showEvent(self, event: QShowEvent) -> None:
        visit = self._work.visit
        pixels = [shot.pixels for shot in visit.shots if shot.pixels is not None and not shot.is_pending]
        self._show_photo(pixels[-1] if pixels and not visit.hide_sensitive else None)
        self._show_saved()

    def _choose_photo(self) -> None:
        if path := ask_file(self, "The photo of the pole", pattern("Photos", PHOTO_SUFFIXES)):
            self._work.jobs.submit(Lane.FILES, lambda _: read_photo(path).pixels, self._show_photo)

    def _show_photo(self, pixels: Pixels | None) -> None:
        self.ruler.ends = []
        self.ruler.show_image(None if pixels is None else to_image(pixels))

    def _save(self) -> None:
        settings, size = self._work.settings, (self.ruler.image.width(), self.ruler.image.height())
        try:
            if len(self.ruler.ends) < 2:
                raise InputError("Click both ends of the pole in the photo first.")
            length_cm, distance_cm = (
                parse_length_cm(with_unit("length_cm", box.text(), settings.units))
                for box in (self.length, self.distance)
            )
            focal_35mm = focal_35mm_from_station(size, QLineF(*self.ruler.ends).length(), length_cm, distance_cm)
        except InputError as error:
            self.notice.say(str(error), "failed")
            return
        settings.station_size_px, settings.station_focal_px = size_key(*size), focal_px_of(focal_35mm, size)
        self._show_saved()

    def _forget(self) -> None:
        self._work.settings.station_focal_px = None
        self._show_saved()

    def _show_saved(self) -> None:
        focal_px, size = self._work.settings.station_focal_px, self._work.settings.station_size_px
        self.clear.setEnabled(focal_px is not None)
        if focal_px is None:
            self.notice.say("No station is saved: the fit solves for the focal length.")
        else:
            self.notice.say(f"Saved: a focal length of {focal_px:.0f} px, for pictures of {size}.", "ok")

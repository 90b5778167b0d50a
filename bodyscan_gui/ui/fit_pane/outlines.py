"""The fitted body's outline over each picture."""

from PySide6.QtWidgets import QGridLayout, QWidget

from bodyscan_gui.ui.look.colours import BODY, MASK
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.legend import legend
from bodyscan_gui.ui.widgets.parts import column, configured, empty, frame, label, scrolled
from bodyscan_gui.ui.widgets.shot_picture import ShotPicture


class Outlines(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self._grid = configured(QGridLayout(), spacing=10)
        self._grid.setContentsMargins(0, 10, 0, 0)
        self.setLayout(column(scrolled(self._grid), legend({"Mask": MASK, "Fitted body": BODY})))

    def refresh(self) -> None:
        visit, fitting = self._work.visit, self._work.fitting
        empty(self._grid)
        for place, shot in enumerate(visit.ready_shots):
            if fit := fitting.fit_of(shot):
                picture = ShotPicture()
                picture.setMinimumHeight(240)
                picture.show_shot(shot, [(fit.view.mask, MASK, 0), (fit.silhouette, BODY, 0)], visit.hide_sensitive)
                camera = (
                    f"Camera {fit.distance_m:.1f} m away, focal length {fit.focal_px:.0f} px, "
                    f"tilt {fit.tilt_deg:z.0f}°, roll {fit.roll_deg:z.0f}°"
                )
                title = label(f"{visit.label_of(shot)} · IoU {fit.iou:.3f}", "strong")
                tile = frame(column(picture, title, label(camera, "small", wrap=True), gap=3))
                self._grid.addWidget(tile, *divmod(place, 2))

"""The Import pane: pictures on the left, the patient on the right."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QStackedWidget, QWidget

from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.intake.meshes import SCAN_SUFFIXES
from bodyscan_gui.intake.photos import PHOTO_SUFFIXES
from bodyscan_gui.intake.video import VIDEO_SUFFIXES
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.import_pane.dxa_dialog import DxaDialog
from bodyscan_gui.ui.import_pane.inbox_strip import InboxStrip
from bodyscan_gui.ui.import_pane.models_offer import ModelsOffer
from bodyscan_gui.ui.import_pane.patient_form import PatientForm
from bodyscan_gui.ui.import_pane.shot_card import ShotCard
from bodyscan_gui.ui.import_pane.turn_card import TurnCard
from bodyscan_gui.ui.leaving import settle_whose
from bodyscan_gui.ui.scanning.opening import ask_mesh
from bodyscan_gui.ui.scanning.scan_card import ScanCard
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.shot import Shot
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import ask_file, ask_files, pattern
from bodyscan_gui.ui.widgets.notices import Placeholder
from bodyscan_gui.ui.widgets.parts import button, column, configured, frame, label, restyle, row, scrolled, side_card
from bodyscan_gui.ui.widgets.printing import ask_and_print

_PICTURES = pattern("Photos and masks", PHOTO_SUFFIXES)
_PICTURES_AND_VIDEOS = pattern("Photos, masks and videos", (*PHOTO_SUFFIXES, *VIDEO_SUFFIXES))
_MOST_COLUMNS = 4


class ImportPane(QWidget):
    wanted = Signal()
    """Something is being added, so the pane should come to the front."""

    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self.cards: dict[Shot, ShotCard] = {}
        self.offer, self.form = ModelsOffer(work), PatientForm(work)
        self.swap = button("Swap", self._swap, "swap-horizontal", "quiet")
        self.swap.setToolTip("Swap the kinds of view of the two photos.")
        self.background = button("Background", self._toggle_background, "wallpaper", "quiet")
        self.background.setToolTip("A photo of the empty scene from the same spot helps when the models are absent.")
        self.guide = button("Print guide", self._print_guide, "file-document-outline", "quiet")
        self.guide.setToolTip("One page on distance, pose, clothing and light.")
        self.webcam = button("Webcam", self._open_webcam, "camera-outline")
        self._drop_zone = frame(
            column(
                Placeholder(
                    "image-multiple-outline",
                    "Drop photos, a video or a DXA image here",
                    "A front and a side photo are enough. A video of one slow turn is more accurate.\n"
                    "Whole body in the frame, close-fitting clothes, arms away from the sides.",
                    button("Choose photos or a video…", self.choose_photos, "image-plus", "primary"),
                    button("Choose a DXA image…", self.choose_dxa, "radiology-box-outline"),
                    button("Choose a 3D scan…", self.choose_scan, "cube-scan"),
                )
            ),
            "drop",
        )
        self._grid = configured(QGridLayout(), spacing=12)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._pictures = QStackedWidget()
        self._pictures.addWidget(self._drop_zone)
        self.turn, self._photos = TurnCard(work), frame(self._grid)
        self._pictures.addWidget(scrolled(column(self.turn, self._photos, gap=12, grows=[self.turn, self._photos])))
        self.surface = ScanCard(work)
        self._pictures.addWidget(self.surface)
        add = button("Add photos", self.choose_photos, "image-plus")
        self.dxa = button("DXA", self.choose_dxa, "radiology-box-outline")
        self.dxa.setToolTip("A whole-body image: DICOM, zip, PDF or picture. A folder can be dropped here.")
        sources = self.webcam, self.dxa, add
        tools = row(label("Photos", "title"), None, self.swap, self.background, self.guide, *sources, gap=6)
        self.inbox = InboxStrip(work, self.add_files)
        pictures = column(tools, self.offer, self._pictures, self.inbox, gap=10, grows=[self._pictures])
        self.setLayout(row(pictures, side_card(column(self.form, margin=16), 372), gap=14))
        work.dxa.offered.connect(lambda offer: DxaDialog(self, work, offer).open())
        visit = work.visit
        for signal in (visit.shots_changed, visit.shot_edited, visit.hiding_changed, work.masking.background_changed):
            signal.connect(self._refresh)
        work.settings.follow("inbox", lambda _: self.inbox.show_if_allowed())
        work.archive.staff_changed.connect(self.inbox.show_if_allowed)
        self._refresh()

    def add_files(self, paths: list[Path], are_dxa: bool = False) -> None:
        work = self._work
        # A second 3D scan takes the first one's place.
        if not settle_whose(self, work, "Whose pictures are these?", replaces=work.visit.surface is not None):
            return
        self.wanted.emit()
        if any(path.suffix.lower() in SCAN_SUFFIXES for path in paths):
            self.surface.add(paths)
        elif are_dxa:
            work.dxa.read(paths)
        else:
            work.masking.add_files(work.dxa.take_exports(paths))
            work.inbox.note_added(paths)

    def choose_photos(self) -> None:
        if paths := ask_files(self, "Add photos or a video", _PICTURES_AND_VIDEOS):
            self.add_files(paths)

    def choose_dxa(self) -> None:
        if paths := ask_files(self, "Add a DXA image", "All files (*)"):  # DICOM files often have no suffix.
            self.add_files(paths, are_dxa=True)

    def choose_scan(self) -> None:
        if path := ask_mesh(self, "Add a 3D scan"):
            self.add_files([path])

    def show_hover(self, hovered: bool) -> None:
        restyle(self._drop_zone, "hovered", hovered)

    def _refresh(self) -> None:
        visit = self._work.visit
        shots = [shot for shot in visit.shots if not shot.is_frame]
        if shots != list(self.cards):
            self._lay_out(shots)
        self._pictures.setCurrentIndex(2 if visit.surface else int(bool(visit.shots)))
        self._photos.setVisible(bool(shots))
        self.turn.setVisible(visit.has_turn)
        self.turn.refresh()
        for card in self.cards.values():
            card.refresh()
        views = [shot.view for shot in shots if shot.view]
        self.swap.setVisible(len(views) == len({view.kind for view in views} - {ViewKind.DXA}) == 2)
        self.background.setText(" No background" if self._work.masking.background else " Background")

    def _lay_out(self, shots: list[Shot]) -> None:
        for shot, card in self.cards.items():
            self._grid.removeWidget(card)
            if shot not in shots:
                card.hide()
                card.deleteLater()
        self.cards = {shot: self.cards.get(shot) or ShotCard(self._work, shot) for shot in shots}
        columns = min(max(len(shots), 2), _MOST_COLUMNS)
        for place in range(_MOST_COLUMNS):
            self._grid.setColumnStretch(place, int(place < columns))
        for place, card in enumerate(self.cards.values()):
            self._grid.addWidget(card, *divmod(place, columns))

    def _swap(self) -> None:
        shots = [shot for shot in self.cards if shot.view]
        kinds = [shot.view.kind for shot in shots if shot.view]
        self._work.visit.choose_kinds(dict(zip(shots, reversed(kinds), strict=True)))

    def _toggle_background(self) -> None:
        masking = self._work.masking
        if masking.background:
            masking.set_background(None)
        elif path := ask_file(self, "Photo of the empty background", _PICTURES):
            masking.read_background(path)

    def _open_webcam(self) -> None:
        from bodyscan_gui.ui.import_pane.webcam import with_permission

        with_permission(self, self._use_webcam, self._work.warned.emit)

    def _use_webcam(self) -> None:
        from bodyscan_gui.ui.import_pane.capture_dialog import CaptureDialog
        from bodyscan_gui.ui.import_pane.webcam import find_webcams

        if not (webcams := find_webcams()):
            self._work.warned.emit("No camera was found: plug one in, and allow BodyScan to use it.")
        elif settle_whose(self, self._work, "Whose photos will these be?"):
            CaptureDialog(self, self._work, webcams).open()

    def _print_guide(self) -> None:
        path, paper = self._work.settings.folder / "capture-guide.pdf", self._work.settings.paper
        language = self._work.reporting.options.language

        def write(progress: Progress) -> bytes:
            from bodyscan_gui.report.capture_guide import write_capture_guide

            write_capture_guide(path, paper, language)
            return path.read_bytes()

        self._work.jobs.submit(
            Lane.REPORT, write, lambda pdf: ask_and_print(self, self._work, pdf), title="Making the guide"
        )

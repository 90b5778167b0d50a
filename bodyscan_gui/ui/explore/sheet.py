"""The frame that the three sheets share: the bodies on the left, and controls on the right."""

from functools import lru_cache
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLayout, QStackedWidget, QWidget

from bodyscan_gui.core.bodies import Body
from bodyscan_gui.errors import InputError
from bodyscan_gui.simulation.baseline import Baseline, baseline_of
from bodyscan_gui.simulation.library import Library, read_library
from bodyscan_gui.ui.dialogs.sheet import SettingsDialog
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.body_pair import BodyPair
from bodyscan_gui.ui.widgets.notices import Placeholder
from bodyscan_gui.ui.widgets.parts import Item, button, column, label, row, side_card

_SIDE_WIDTH_PX = 480
_SIZE_PX = (1240, 690)


class ExploringSheet(SettingsDialog):
    def arrange(self, stage: QWidget, side: QLayout, *actions: Item) -> None:
        left = column(label(self.windowTitle(), "title"), self.notice, stage, gap=10, grows=[stage])
        footer = row(*actions, None, button("Close", self.accept, role="primary"))
        self.side = side_card(side, _SIDE_WIDTH_PX)
        self.setLayout(column(row(left, self.side, gap=16), footer, gap=12, margin=18))
        room = self.screen().availableSize()
        self.resize(min(_SIZE_PX[0], room.width() - 40), min(_SIZE_PX[1], room.height() - 60))


class PatientSheet(ExploringSheet):
    """About the result on screen. When that goes, so does everything that the sheet knew of the patient."""

    def __init__(self, parent: QWidget, work: Workstation, title: str) -> None:
        super().__init__(parent, work, title)
        self.baseline: Baseline | None = None
        self.pair, self._no_picture = BodyPair(work.jobs), Placeholder("human")
        self.stage = QStackedWidget()
        self.stage.addWidget(self.pair)
        self.stage.addWidget(self._no_picture)
        self.on_report = QCheckBox("Add this page to the report")
        self.on_report.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        work.fitting.changed.connect(self._follow_result)
        work.visit.hiding_changed.connect(self.reject)
        work.jobs.noted.connect(self._show_left_out)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        result, problem = self.work.fitting.final, ""
        if self.baseline is None and result is not None:
            try:
                self.baseline = baseline_of(result)
            except InputError as error:
                problem = str(error)
        self.show_bodies(None, None, ("", ""), problem)
        self.side.setVisible(self.baseline is not None)
        if self.baseline is not None:
            self.begin(self.baseline)

    def begin(self, baseline: Baseline) -> None:
        raise NotImplementedError

    def forget(self) -> None:
        raise NotImplementedError

    def show_bodies(self, first: Body | None, second: Body | None, captions: tuple[str, str], lack: str = "") -> None:
        """`lack` says why there is no second body."""
        if hidden := self.work.visit.hide_sensitive:
            self._no_picture.say("The body picture is hidden", "Body picture, weight and fat stay off screen.")
        else:
            self._no_picture.say("No picture" if lack else "One moment…", lack)
        shows = not hidden and second is not None
        self.pair.show_bodies(first if shows else None, second if shows else None, captions)
        self.stage.setCurrentWidget(self.pair if shows else self._no_picture)

    def _show_left_out(self, text: str) -> None:
        if self.isVisible():
            self.notice.say(text, "review")

    def _follow_result(self) -> None:
        if self.baseline is not None and self.baseline.result is not self.work.fitting.final:
            self.baseline = None
            self.on_report.setChecked(False)
            self.forget()
            self.show_bodies(None, None, ("", ""))
            self.reject()


def library_at(path: Path | None) -> Library | None:
    """A large table takes seconds to read, so it is kept until its file changes."""
    return None if path is None else _read(path, path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(maxsize=1)
def _read(path: Path, changed_ns: int) -> Library:
    return read_library(path)

"""The Fit pane's buttons for the three sheets, each loaded when it is first asked for."""

import importlib
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.parts import button, row

if TYPE_CHECKING:
    from bodyscan_gui.ui.explore.sheet import ExploringSheet

# Each sheet's module: its class, its button's text and its glyph.
_SHEETS = {
    "what_if": ("WhatIfSheet", "What if…", "run"),
    "body_type": ("BodyTypeSheet", "Body type…", "account-search-outline"),
    "explorer": ("ExplorerSheet", "Shape explorer…", "tune"),
}


class Launcher(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self._loading = Latest(work.jobs, Lane.FILES)
        self.sheets: dict[str, ExploringSheet] = {}
        self.buttons = {
            name: button(text, partial(self.open, name), glyph) for name, (_, text, glyph) in _SHEETS.items()
        }
        _, text, glyph = _SHEETS["explorer"]
        self.without_patient = button(text, partial(self.open, "explorer"), glyph, "quiet")
        """For the pane to place where it has no result yet."""
        self.setLayout(row(*self.buttons.values()))
        work.fitting.changed.connect(self._offer)
        for each in (self.buttons["body_type"], self.buttons["explorer"]):
            work.settings.follow("research_controls", each.setVisible)
        self._offer()

    def open(self, name: str) -> None:
        module = f"{__package__}.{name}"

        def load(progress: Progress) -> None:
            self._work.jobs.engine.load(module)

        def show(_: None) -> None:
            if name not in self.sheets:
                sheet_class = getattr(importlib.import_module(module), _SHEETS[name][0])
                self.sheets[name] = sheet_class(self.window(), self._work)
            self.sheets[name].open()

        self._loading.submit(load, show)

    def _offer(self) -> None:
        result = self._work.fitting.final
        for name in ("what_if", "body_type"):
            self.buttons[name].setEnabled(result is not None and result.body is not None)

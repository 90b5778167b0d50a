"""The manager's outcomes by treatment."""

import datetime
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from bodyscan_gui.followup.outcomes import TreatmentOutcome
from bodyscan_gui.report.outcomes_text import METHOD, NOTHING_YET, TITLES, outcome_cells
from bodyscan_gui.ui.dialogs.sheet import SettingsDialog
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import ask_where_to_save
from bodyscan_gui.ui.widgets.parts import button, column, label, row
from bodyscan_gui.ui.widgets.printing import ask_and_print
from bodyscan_gui.ui.widgets.table import TextTable, embolden

if TYPE_CHECKING:
    from bodyscan_gui.records.store import Records

_WIDTHS_PX = (-88, -76, -124, -84, -118, -78, -78, -78, -76)


class OutcomesDialog(SettingsDialog):
    def __init__(self, parent: QWidget, work: Workstation) -> None:
        super().__init__(parent, work, "Outcomes by treatment")
        self._outcomes: list[TreatmentOutcome] = []
        self.table = TextTable("Outcomes", {"Treatment": 0, **dict(zip(TITLES, _WIDTHS_PX, strict=True))})
        self.print_button = button("Print…", self._print, "printer-outline")
        self.save_page = button("Save the page…", partial(self._save, ".pdf", "PDF"), "content-save-outline")
        self.save_table = button("Save the table…", partial(self._save, ".xlsx", "Excel workbook"), "table")
        close = button("Close", self.accept, role="primary")
        buttons = row(self.print_button, self.save_page, self.save_table, None, close)
        title, method = label(self.windowTitle(), "title"), label(METHOD, "small", wrap=True)
        self.setLayout(column(title, self.notice, self.table, method, buttons, gap=10, margin=22))
        self.resize(1080, 560)
        self.finished.connect(self.deleteLater)
        work.archive.ask(lambda records: records.agenda.outcomes(), self._show)

    def _show(self, outcomes: list[TreatmentOutcome]) -> None:
        if not isValid(self):
            return
        self._outcomes = outcomes
        firsts = {each.treatment: each for each in reversed(outcomes)}
        names = [each.treatment if firsts[each.treatment] is each else "" for each in outcomes]
        self.table.fill((each, (name, *outcome_cells(each))) for each, name in zip(outcomes, names, strict=True))
        for item in self.table.items_shown:
            embolden(item, 0, 4)
        self.notice.say("" if outcomes else NOTHING_YET)

    def _print(self) -> None:
        outcomes, options = self._outcomes, self.work.settings.page_options

        def draw(_: "Records") -> bytes:
            from bodyscan_gui.report.outcomes_page import outcomes_bytes

            return outcomes_bytes(outcomes, datetime.date.today(), options)

        self.work.archive.ask(draw, lambda pdf: ask_and_print(self, self.work, pdf) if isValid(self) else None)

    def _save(self, suffix: str, kind: str) -> None:
        path = ask_where_to_save(self, "Save the outcomes", f"Outcomes {datetime.date.today()}{suffix}", kind)
        if not path:
            return
        options = self.work.settings.page_options

        def write(records: "Records") -> None:
            from bodyscan_gui.records.exports.courses import export_outcomes

            export_outcomes(records, path, options, overwrite=True)

        def tell(_: None) -> None:
            if isValid(self):
                self.notice.say(f"Saved as {path.name}.", "ok")

        self.work.archive.ask(write, tell)

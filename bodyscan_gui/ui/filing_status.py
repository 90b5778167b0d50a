"""At the foot of the window: whether the visit is saved, and who is signed in."""

import datetime

from PySide6.QtWidgets import QWidget

from bodyscan_gui.report.units import format_day
from bodyscan_gui.ui.access.accounts import AccountMenu
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.parts import button, label, menu_button, restyle, row


class FilingStatus(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self.state = label("", "small")
        self.end_demo = button("End the demo", work.visit.clear, "login", "quiet")
        self.menu = AccountMenu(self, work)
        self.account = menu_button("", "account-lock-outline", self.menu)
        restyle(self.account, "role", "quiet")
        self.setLayout(row(self.state, self.account, self.end_demo))
        for signal in (work.filing.changed, work.archive.staff_changed, work.visit.details_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        filing = self._work.filing
        if filing.problem:
            state = "Waiting for the server" if filing.saver.is_kept else "Not saved"
        elif filing.is_demo:
            state = "A demo is not saved"
        elif filing.visit_id and filing.day != datetime.date.today():
            state = f"Saved under {format_day(filing.day)}"
        else:
            state = "Saved" if filing.visit_id else ""
        self.state.setText(state)
        restyle(self.state, "tone", "failed" if filing.problem else "")
        name = self._work.archive.staff.replace("&", "&&")
        self.account.setText(f" {name[:24]}")
        self.account.setVisible(self._work.archive.login is not None)
        self.end_demo.setVisible(not self._work.archive.staff)

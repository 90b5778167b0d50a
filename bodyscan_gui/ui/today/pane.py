"""Today's patients, unsigned visits and who is overdue."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QColor, QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QSizePolicy, QStackedWidget, QWidget

from bodyscan_gui.core.language import local_day
from bodyscan_gui.report.units import format_day
from bodyscan_gui.ui.leaving import may_leave
from bodyscan_gui.ui.look.colours import colours
from bodyscan_gui.ui.records_pane.course_forms import ask_next_date
from bodyscan_gui.ui.records_pane.weigh_in import WeighInDialog
from bodyscan_gui.ui.shortcuts import COMMANDS
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.today.outcomes import OutcomesDialog
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import button, column, configured, frame, label, row
from bodyscan_gui.ui.widgets.table import TextTable

if TYPE_CHECKING:
    from bodyscan_gui.records.agenda import AgendaEntry, DayLists

_REFRESH_MS = 60_000
"""For a window that is left open overnight."""
_Act = Callable[["AgendaEntry"], object]


class _List(QFrame):
    """Enter or a double click does the first of its actions."""

    def __init__(self, title: str, if_empty: str, columns: Mapping[str, int], actions: Mapping[str, _Act]) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.table, self.count = TextTable(title, {"Name": 0, "ID": 70, **columns}), label("", "muted")
        self.table.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setMinimumSectionSize(72)
        self.buttons = {text: button(text, partial(self._do, act)) for text, act in actions.items()}
        self._stage = QStackedWidget()
        self._if_empty = configured(label(if_empty, "muted", wrap=True), alignment=Qt.AlignmentFlag.AlignCenter)
        self._stage.addWidget(self._if_empty)
        self._stage.addWidget(self.table)
        head = row(label(title, "heading"), self.count, None)
        self.setLayout(column(head, self._stage, row(*self.buttons.values(), None), margin=14))
        self.table.itemActivated.connect(next(iter(self.buttons.values())).click)
        self.show_entries([], lambda _: (), "")

    def show_entries(
        self, entries: "Sequence[AgendaEntry]", cells: "Callable[[AgendaEntry], Sequence[str]]", count: str
    ) -> None:
        before = self.table.current
        same = (at for at, each in enumerate(entries) if before and _same(each, before))
        rows = ((each, (each.identity.name or "Unnamed", each.identity.patient_id, *cells(each))) for each in entries)
        self.table.fill(rows, next(same, 0))
        self.count.setText(count)
        had_focus, shown = self.hasFocus(), self.table if entries else self._if_empty
        self._stage.setCurrentWidget(shown)
        self.setFocusProxy(shown)
        if had_focus:
            self.setFocus()
        for each in self.buttons.values():
            each.setVisible(bool(entries))

    def _do(self, act: _Act) -> None:
        if entry := self.table.current:
            act(entry)


def _same(first: "AgendaEntry", second: "AgendaEntry") -> bool:
    return (first.patient_key, first.date, first.state) == (second.patient_key, second.date, second.state)


class TodayPane(QWidget):
    visit_wanted = Signal(object)
    """A new one, for this `PatientRecord`."""
    record_wanted = Signal(str)
    """Of the patient with this key."""

    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work, self._loading = work, Latest(work.jobs, Lane.RECORDS)
        self._begun: set[str] = set()
        self._problem = ""
        work.filing.changed.connect(self._note_visit)
        self._day, self.notice = label("", "title"), Notice()
        self.weigh_button = button("Weigh-in…", self.weigh, "scale-bathroom")
        self.weigh_button.setToolTip(f"For any patient ({COMMANDS['weigh_in'].keys_text})")
        self.outcomes_button = button("Outcomes…", lambda: OutcomesDialog(self, work).open(), "chart-box-outline")
        record: dict[str, _Act] = {"Open the record": lambda entry: self.record_wanted.emit(entry.patient_key)}
        self.today = _List(
            "Today's patients",
            "Nobody is expected today. Patients show here on their next date, and once they are seen.",
            {"Born": 100, "State": 90},
            {"Visit": self._visit, "Weigh-in…": lambda entry: self.weigh(entry.patient_key), **record},
        )
        self.unsigned = _List(
            "Unsigned visits", "Every visit is signed.", {"Date": 104, "State": 96}, {"Continue": self._visit, **record}
        )
        self.overdue = _List(
            "Overdue", "Nobody is overdue.", {"Due": 104, "Why": 96}, {**record, "Next date…": self._book}
        )
        backlog = column(self.unsigned, self.overdue, gap=14, grows=[self.unsigned, self.overdue])
        lists = row(self.today, backlog, gap=14, grows=[self.today, backlog])
        head = frame(row(4, self._day, None, self.weigh_button, self.outcomes_button))
        self.setLayout(column(head, self.notice, lists, gap=12, grows=[lists]))
        self.setFocusProxy(self.today)
        for signal in (work.archive.signed_in, work.archive.away_changed):
            signal.connect(self._dismiss)
        self._timer = QTimer(self, interval=_REFRESH_MS)
        for signal in (self._timer.timeout, work.archive.changed, work.archive.written, work.filing.changed):
            signal.connect(self.reload)

    def showEvent(self, event: QShowEvent) -> None:
        self.notice.say("")
        self._timer.start()
        self._show_day()
        # Not at once: a job would delay the window's first paint.
        QTimer.singleShot(0, self, self.reload)
        self.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    @property
    def expects_more(self) -> bool:
        """As the list last stood, and without those whose visits have since begun."""
        return any(
            each.state == "Expected" and each.patient_key not in self._begun for each in self.today.table.objects
        )

    def _note_visit(self) -> None:
        if saved := self._work.filing.slot.saved:
            self._begun.add(saved.patient.key)

    def reload(self) -> None:
        if self.isVisible():
            archive = self._work.archive
            self._loading.submit(lambda _: archive.records().agenda.lists(), self._show, on_failed=self._explain)

    def weigh(self, patient_key: str = "") -> None:
        self.notice.say("")
        WeighInDialog(self, self._work, patient_key, lambda text: self.notice.say(text, "ok")).open()

    def _dismiss(self) -> None:
        self.notice.say("")

    def _explain(self, problem: str) -> None:
        archive = self._work.archive
        self._problem = "" if archive.stop or archive.away else problem
        self.notice.say(self._problem, "failed")

    def _show_day(self) -> None:
        today = datetime.date.today()
        self._day.setText(f"{today:%A} {local_day(today)}")

    def _show(self, lists: "DayLists") -> None:
        def dated(entry: "AgendaEntry") -> tuple[str, str]:
            return format_day(entry.date), entry.state

        def counted(shown: int, count: int) -> str:
            return f"the latest {shown} of {count:,}" if count > shown else str(count or "")

        self._show_day()
        self._begun.clear()
        if self.notice.text == self._problem:
            self.notice.say("")
        expected = sum(each.state == "Expected" for each in lists.today)
        count = f"{len(lists.today) - expected} seen, {expected} to come" if lists.today else ""
        self.today.show_entries(lists.today, lambda entry: (entry.identity.born_text, entry.state), count)
        self.unsigned.show_entries(lists.unsigned, dated, counted(len(lists.unsigned), lists.unsigned_count))
        self.overdue.show_entries(lists.overdue, dated, counted(len(lists.overdue), lists.overdue_count))
        tones = {"Expected": colours().accent, "Unsigned": colours().review}
        for entry, item in zip(lists.today, self.today.table.items_shown, strict=True):
            item.setForeground(3, QColor(tones.get(entry.state, colours().muted)))

    def _visit(self, entry: "AgendaEntry") -> None:
        work = self._work
        if entry.state == "Signed":
            self.record_wanted.emit(entry.patient_key)
        elif not entry.visit_id:
            work.archive.ask(lambda records: records.patients.get(entry.patient_key), self.visit_wanted.emit)
        elif entry.visit_id == work.filing.visit_id:
            work.filing.resumed.emit()
        elif may_leave(self, work, "Open the other visit"):
            work.filing.resume(entry.visit_id)

    def _book(self, entry: "AgendaEntry") -> None:
        ask_next_date(self, self._work, entry.patient_key, entry.identity, None)

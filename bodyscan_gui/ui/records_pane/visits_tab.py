"""A patient's visits, and what can be done with one."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QWidget

from bodyscan_gui.core.measured import Measurement
from bodyscan_gui.followup.summary import WEIGHT
from bodyscan_gui.report.units import format_day, format_value
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.leaving import may_leave
from bodyscan_gui.ui.records_pane.dossier import Dossier
from bodyscan_gui.ui.records_pane.forms import read_date
from bodyscan_gui.ui.records_pane.measured_form import ask_measured
from bodyscan_gui.ui.records_pane.patient_list import ask_other_patient
from bodyscan_gui.ui.records_pane.signed_report import show_signed_report
from bodyscan_gui.ui.records_pane.transfers import Transfers
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import FormDialog, line, required
from bodyscan_gui.ui.widgets.pacs_notice import PacsNotice
from bodyscan_gui.ui.widgets.parts import button, captioned, column, menu_button, row
from bodyscan_gui.ui.widgets.table import TextTable

if TYPE_CHECKING:
    from bodyscan_gui.records.revisions import VisitRecord
    from bodyscan_gui.records.store import Records

_SHOWN = ("Weight", "Waist", "Body fat")


class VisitsTab(QWidget):
    def __init__(self, work: Workstation, transfers: Transfers) -> None:
        super().__init__()
        self._work = work
        self._hides: Callable[[str], bool] = lambda name: True
        self._wanted = ""
        widths = {"Date": 104, "State": 0, "From": 150, **dict.fromkeys(_SHOWN, -84)}
        self.table = TextTable("Visits", widths)
        self.resume = button("Continue", self._resume, "pencil-outline", "primary")
        self.report = button("Signed report", self._open_report, "file-document-outline")
        self.amend = button("Amend…", self._amend, "file-document-edit-outline")
        self.measured = button("Measured values…", self._enter_measured, "tape-measure")
        menu = QMenu(self)
        transfers.add_exports(menu, "visit.json", "report.dcm", visit_id=lambda: self._visit.id)
        self._fhir, self._dicom = menu.actions()
        menu.addSeparator()
        menu.addAction("Move to another patient…", self._move).setObjectName("move_visit")
        self._redate = menu.addAction("Change the date…", self._change_date)
        self._discard = menu.addAction("Discard…", self._ask_to_discard)
        self._redate.setObjectName("change_date")
        self._discard.setObjectName("discard_visit")
        self.more = menu_button("More", "dots-horizontal", menu)
        self.pacs = PacsNotice(work)
        self.setLayout(
            column(self.table, self.pacs, row(self.resume, self.report, self.amend, self.measured, None, self.more))
        )
        self.table.currentItemChanged.connect(self._offer)
        self.table.itemActivated.connect(lambda: self._resume() if self._visit.draft else self._open_report())

    @property
    def _visit(self) -> "VisitRecord":
        return self.table.current

    def choose_next(self, visit_id: str) -> None:
        """The visit to select when the record arrives, in place of the one that was selected."""
        self._wanted = visit_id

    def show_dossier(self, dossier: Dossier) -> None:
        self._hides, visits, before = dossier.hides, dossier.visits[::-1], self.table.current
        wanted, self._wanted = self._wanted or (before and before.id), ""
        current = next((at for at, visit in enumerate(visits) if visit.id == wanted), 0)
        self.table.fill(((visit, self._cells(visit)) for visit in visits), current)
        self._offer()

    def _cells(self, visit: "VisitRecord") -> list[str]:
        summary, units = visit.summary, self._work.settings.units
        sources = [kind.label for kind in dict.fromkeys(summary.view_kinds)] or ["Tape"] if summary else []
        values = [
            format_value(name, estimate.value, units)
            if summary and not self._hides(name) and (estimate := summary.estimate(name))
            else ""
            for name in (WEIGHT, self._work.settings.waist_site.quantity, "fat_pct")
        ]
        sources = list(dict.fromkeys([*sources, *(each.method.label for each in visit.measurements)]))
        state = f"{visit.state}, on screen" if visit.id == self._work.filing.visit_id else visit.state
        return [format_day(visit.date), state, ", ".join(sources), *values]

    def _offer(self) -> None:
        visit: VisitRecord | None = self.table.current
        self.pacs.show_visit(visit)
        is_draft = visit is not None and visit.draft is not None
        self.resume.setVisible(is_draft)
        self.report.setVisible(visit is not None and visit.revisions[0].signed_at is not None)
        self.amend.setVisible(visit is not None and not is_draft)
        self.more.setEnabled(visit is not None)
        self.measured.setEnabled(visit is not None)
        self._fhir.setEnabled(bool(visit and visit.summary))
        self._dicom.setEnabled(bool(visit and visit.standing.signed_at))
        for action in (self._redate, self._discard):
            action.setEnabled(is_draft)

    def _resume(self) -> None:
        filing = self._work.filing
        if self._visit.id == filing.visit_id:
            filing.resumed.emit()
        elif may_leave(self, self._work, "Open the other visit"):
            filing.resume(self._visit.id)

    def _open_report(self) -> None:
        show_signed_report(self, self._work, self._visit.id)

    def _amend(self) -> None:
        visit_id, reason = self._visit.id, line("Reason", hint="Such as: the weight was mistyped")

        def submit() -> None:
            self._work.filing.resume(visit_id, required(reason.text(), "An amendment needs a reason."))

        if not may_leave(self, self._work, "Open the other visit"):
            return
        text = "The signed revision is kept, and stands until the new one is signed."
        FormDialog(
            self, "Amend this visit", text, "Start a new revision", submit, captioned("Reason", reason, 60)
        ).open()

    def _enter_measured(self) -> None:
        visit, archive = self._visit, self._work.archive

        def save(values: list[Measurement]) -> None:
            if visit.id == self._work.filing.visit_id:
                self._work.visit.set_measured(values)
            else:
                archive.change(lambda records, _: records.visits.set_measurements(visit.id, values))

        ask_measured(self, visit.measurements, self._work.settings.units, self._hides, save)

    def _move(self) -> None:
        visit = self._visit

        def move(to_key: str) -> None:
            self._change(visit, lambda records, _: records.visits.move(visit.id, to_key))

        text = "It takes that patient's name, sex and age. Check its height and weight afterwards, and sign it."
        ask_other_patient(
            self, self._work, visit.patient_key, f"Move the visit of {format_day(visit.date)}", text, move
        )

    def _change_date(self) -> None:
        visit, box = self._visit, line("Date", self._visit.date.isoformat())

        def submit() -> None:
            day = read_date(box.text())
            self._change(visit, lambda records, _: records.visits.set_date(visit.id, day))

        text = "The day on which the pictures and the weight were taken."
        FormDialog(self, "Change the date", text, "Save", submit, captioned("Date", box, 60)).open()

    def _ask_to_discard(self) -> None:
        visit = self._visit
        what = "amendment" if len(visit.revisions) > 1 else "visit"

        def submit() -> None:
            self._change(visit, lambda records, _: records.visits.discard(visit.id))

        title = f"Discard the unsigned {what} of {format_day(visit.date)}?"
        FormDialog(self, title, "What was typed and corrected in it will be lost.", "Discard", submit).open()

    def _change(self, visit: "VisitRecord", work: "Callable[[Records, Progress], object]") -> None:
        """The screen lets go of the visit first, or its next save would bring the old state back."""
        if visit.id == self._work.filing.visit_id:
            self._work.visit.clear()
        self._work.archive.change(work)

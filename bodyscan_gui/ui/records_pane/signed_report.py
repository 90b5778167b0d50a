"""A signed visit's frozen report, to read, print and send on."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QWidget
from shiboken6 import isValid

from bodyscan_gui.ui.shortcuts import add_command
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import visit_file_name
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import button, column, configured, label, row
from bodyscan_gui.ui.widgets.pdf import ReportView, ask_and_save
from bodyscan_gui.ui.widgets.printing import ask_and_print

if TYPE_CHECKING:
    from bodyscan_gui.records.patients import PatientRecord
    from bodyscan_gui.records.revisions import VisitRecord
    from bodyscan_gui.records.store import Records

Loaded = tuple["PatientRecord", "VisitRecord", dict[int, bytes], dict[int, bytes]]
NOT_FOR_THE_PATIENT = "The clinician's pages show weight and fat. They stay off the screen, but are printed and saved."


def show_signed_report(parent: QWidget, work: Workstation, visit_id: str, prints: bool = False) -> None:
    """If it `prints`, the report closes by itself once the printer has it."""

    page = work.settings.page_options

    def load(records: "Records") -> Loaded:
        visit = records.visits.get(visit_id)
        pdfs = {
            each.number: records.signing.report(visit_id, each.number) for each in visit.revisions if each.signed_at
        }
        patient = records.patients.get(visit.patient_key)
        copies = {
            number: records.signing.patient_copy(visit_id, page, number) for number in pdfs if patient.hide_sensitive
        }
        return patient, visit, pdfs, copies

    def show(loaded: Loaded) -> None:
        report = SignedReport(parent, work, *loaded)
        report.open()
        if prints:
            report.printed.connect(report.accept)
            QTimer.singleShot(0, report, report.print_button.click)

    work.archive.ask(load, show)


class SignedReport(QDialog):
    printed = Signal()

    def __init__(
        self,
        parent: QWidget,
        work: Workstation,
        patient: "PatientRecord",
        visit: "VisitRecord",
        pdfs: dict[int, bytes],
        copies: dict[int, bytes],
    ) -> None:
        """`copies` are the patient's own, where their weight is hidden."""
        super().__init__(parent)
        self.setWindowTitle("Signed report")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self._work, self._visit, self._pdfs, self._copies = work, visit, pdfs, copies
        self._patient, self.view = patient, ReportView(24)
        self.revisions, self.notice = configured(QComboBox(), accessibleName="Revision"), Notice()
        for number in reversed(pdfs):
            self.revisions.addItem(f"Revision {number}", number)
        self.revisions.setVisible(len(pdfs) > 1)
        self.revisions.currentIndexChanged.connect(self._show)
        self.clinician_pages = configured(QCheckBox("Add the clinician's pages"), toolTip=NOT_FOR_THE_PATIENT)
        self.print_button = button("Print…", self._print, "printer-outline", "primary")
        self.save_button = button("Save PDF…", self._save, "content-save-outline")
        for name, each in (("print", self.print_button), ("save", self.save_button)):
            each.setToolTip(add_command(self, name, each.click).toolTip())
        title = label(patient.identity.label, "heading", wrap=True)
        head = row(
            title,
            self.revisions,
            self.clinician_pages,
            self.print_button,
            self.save_button,
            button("Close", self.accept),
            grows=[title],
        )
        self.setLayout(column(head, self.notice, self.view, gap=10, margin=16))
        self.clinician_pages.setVisible(bool(copies))
        self.resize(900, parent.window().height() - 40)
        self.finished.connect(self.deleteLater)
        work.warned.connect(self._warn)
        self._show()

    def _warn(self, problem: str) -> None:
        self.notice.say(problem, "failed")

    def _show(self) -> None:
        revision = self._visit.revisions[self.revisions.currentData() - 1]
        self.view.show_pdf((self._copies or self._pdfs)[revision.number], first_page_only=False)
        text = f"Signed by {revision.signed_by}."
        if revision.reason:
            text += f" Amended because: {revision.reason}"
        if revision is self._visit.standing:
            self.notice.say(text, "ok")
        else:
            self.notice.say(f"{text} This revision no longer stands.", "review")

    def _chosen(self, number: int) -> bytes:
        return (self._pdfs if self.clinician_pages.isChecked() or not self._copies else self._copies)[number]

    def _note(self, action: str) -> None:
        visit = self._visit
        self._work.archive.change(lambda records, _: records.audit.note(action, visit.patient_key, visit.id))

    def _print(self) -> None:
        number = self.revisions.currentData()
        self._note(f"Opened the print dialog for revision {number}")
        ask_and_print(self, self._work, self._chosen(number), self._tell_printed)

    def _tell_printed(self) -> None:
        # Staff may have closed the report while it printed.
        if isValid(self):
            self.printed.emit()

    def _save(self) -> None:
        number = self.revisions.currentData()

        def tell(outcome: str) -> None:
            self._note(f"Saved a copy of revision {number}")
            if isValid(self):
                self.notice.say(outcome, "ok")

        name = visit_file_name(self._patient.identity, self._visit.date, ".pdf")
        ask_and_save(self, self._work.jobs, self._chosen(number), name, tell)

"""The Patients pane: the list on the left, and one patient's record on the right."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QStackedWidget, QTabWidget, QWidget

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.roles import Role
from bodyscan_gui.ui.records_pane.audit_table import AuditTable
from bodyscan_gui.ui.records_pane.compare_tab import CompareTab
from bodyscan_gui.ui.records_pane.course_tab import CourseTab
from bodyscan_gui.ui.records_pane.dossier import MOST_AUDIT_ENTRIES, Dossier
from bodyscan_gui.ui.records_pane.forms import ask_identity, ask_new_patient
from bodyscan_gui.ui.records_pane.patient_list import PatientList
from bodyscan_gui.ui.records_pane.transfers import Transfers
from bodyscan_gui.ui.records_pane.trends_tab import TrendsTab
from bodyscan_gui.ui.records_pane.visits_tab import VisitsTab
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import FormDialog, line
from bodyscan_gui.ui.widgets.notices import Notice, Placeholder
from bodyscan_gui.ui.widgets.parts import OneLine, button, column, frame, icon_button, label, menu_button, row

if TYPE_CHECKING:
    from bodyscan_gui.records.audit import AuditEntry


class RecordsPane(QWidget):
    visit_wanted = Signal(object)
    """A new one, for this `PatientRecord`."""

    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work, self._loading = work, Latest(work.jobs, Lane.RECORDS)
        self.dossier: Dossier | None = None
        self._keeps_tab = False
        self.patients, self.notice = PatientList(work), Notice()
        self._transfers = Transfers(self, work, lambda text: self.notice.say(text, "ok"))
        self.visits, self.trends = VisitsTab(work, self._transfers), TrendsTab(work)
        self.course, self.compare, self.trail = CourseTab(work), CompareTab(work), AuditTable()
        self._stage = QStackedWidget()
        advice = "Search by name, ID or date of birth. A new patient is filed here as soon as you begin their visit."
        self._stage.addWidget(Placeholder("account-search-outline", "No patient to show", advice))
        self._record = self._record_card()
        self._stage.addWidget(self._record)
        self.setLayout(row(self._list_card(), frame(column(self._stage, margin=14), "card"), gap=14))
        self.patients.chosen.connect(self._load)
        for signal in (work.archive.changed, work.archive.written, work.archive.away_changed, work.settings.changed):
            signal.connect(self._reload)
        work.archive.staff_changed.connect(self._follow_role)
        self._follow_role()

    def show_visit(self, patient_key: str, visit_id: str) -> None:
        self.visits.choose_next(visit_id)
        self.patients.search.clear()
        self.tabs.setCurrentWidget(self.visits)
        self._keeps_tab = True
        self.patients.reload(patient_key)

    def show_patient(self, patient_key: str) -> None:
        self.patients.search.clear()
        self.patients.reload(patient_key)

    def showEvent(self, event: QShowEvent) -> None:
        self.notice.say("")
        saved = self._work.filing.slot.saved
        self.patients.reload(saved.patient.key if saved else None)

    def _list_card(self) -> QFrame:
        exports, upkeep = QMenu(self), QMenu(self)
        self._transfers.add_exports(exports, "visits.xlsx", "visits.csv", "weights.xlsx", "visits.json", "research.csv")
        importing = upkeep.addAction("Import patients and weights…", self._transfers.import_patients)
        importing.setObjectName("import_patients")
        upkeep.addAction("Import measured values…", self._transfers.import_measured).setObjectName("import_measured")
        upkeep.addAction("Back up to a file…", self._transfers.back_up).setObjectName("back_up")
        upkeep.addAction("Restore…", self._transfers.restore).setObjectName("restore")
        upkeep.addSeparator()
        upkeep.addAction("The clinic's audit trail", self._fetch_clinic_trail).setObjectName("clinic_trail")
        self.keep_images = upkeep.addAction("Keep photos after signing, faces covered")
        self.keep_images.setCheckable(True)
        archive = self._work.archive
        upkeep.aboutToShow.connect(lambda: archive.ask(lambda r: r.signing.keeps_images, self.keep_images.setChecked))
        self.keep_images.triggered.connect(lambda keep: archive.ask(lambda r: setattr(r.signing, "keeps_images", keep)))
        buttons = (
            menu_button("Export all", "export-variant", exports),
            menu_button("Upkeep", "database-outline", upkeep),
        )
        self._for_administrators: list[QWidget | QAction] = [
            buttons[0],
            self.keep_images,
            *(each for each in upkeep.actions() if each.objectName() in ("back_up", "restore")),
        ]
        self.add = icon_button("account-plus-outline", "Add a patient without a visit", self._add)
        head = row(label("Patients", "title"), None, self.add)
        card = frame(column(head, self.patients, self.notice, row(*buttons), margin=14), "card")
        card.setFixedWidth(380)
        return card

    def _record_card(self) -> QFrame:
        self.name, self._about = OneLine("", "title"), OneLine("", "muted")
        self.new_visit = button("New visit for this patient", self._start_visit, "plus")
        self.correct = icon_button("account-edit-outline", "Correct the details", self._correct)
        self.delete = icon_button("delete-outline", "Delete this patient", self._ask_to_delete)
        titles = column(self.name, self._about, gap=0)
        head = row(titles, self.new_visit, self.correct, self.delete, grows=[titles])
        self.tabs = QTabWidget()
        pages = {
            "Course": self.course,
            "Visits": self.visits,
            "Trends": self.trends,
            "Compare": self.compare,
            "Audit trail": self.trail,
        }
        for title, page in pages.items():
            self.tabs.addTab(page, title)
        return frame(column(head, self.tabs))

    def _follow_role(self) -> None:
        is_administrator = self._work.archive.role is Role.ADMINISTRATOR
        self.delete.setEnabled(is_administrator)
        for each in self._for_administrators:
            each.setEnabled(is_administrator)

    def _reload(self) -> None:
        """A record that is on its way may be of a patient who has just been deleted."""
        if self.isVisible():
            self._loading.drop()
            self.patients.reload()

    def _load(self) -> None:
        """Until the record has come, nothing of the last patient can be seen or acted on."""
        self._loading.drop()
        patient, archive = self.patients.current, self._work.archive
        if patient is None:
            self.dossier = None
            self._stage.setCurrentIndex(0)
            return
        self._record.setEnabled(self.dossier is not None and self.dossier.patient.key == patient.key)
        self._loading.submit(lambda _: Dossier.read(archive.records(), patient.key), self._show)

    def _show(self, dossier: Dossier) -> None:
        is_other = not (self.dossier and self.dossier.patient.key == dossier.patient.key)
        if is_other and not self._keeps_tab and self.tabs.currentWidget() in (self.course, self.visits):
            course = dossier.history.course
            is_followed = course.has_plan or any(each.is_weigh_in for each in course.weighings) or not dossier.visits
            self.tabs.setCurrentWidget(self.course if is_followed else self.visits)
        self.dossier, who, self._keeps_tab = dossier, dossier.patient.identity, False
        self.name.setText(who.name or "Unnamed patient")
        about = (
            f"ID {who.patient_id or 'not given'}",
            (who.sex or "").title(),
            who.born_text and f"born {who.born_text}",
        )
        self._about.setText(" · ".join(filter(None, about)))
        for tab in (self.course, self.visits, self.trends, self.compare):
            tab.show_dossier(dossier)
        self.trail.show_trail(dossier.trail)
        self._stage.setCurrentIndex(1)
        self._record.setEnabled(True)

    def _start_visit(self) -> None:
        if self.dossier:
            self.visit_wanted.emit(self.dossier.patient)

    def _add(self) -> None:
        def save(identity: Identity, height_cm: float | None) -> None:
            self._work.archive.change(
                lambda records, _: records.course.add_patient(identity, height_cm),
                lambda new: self.show_patient(new.key),
            )

        ask_new_patient(self, self._work.settings.units, save)

    def _correct(self) -> None:
        if self.dossier is None:
            return
        patient = self.dossier.patient

        def save(identity: Identity) -> None:
            filing = self._work.filing
            held = filing.visit_id
            self._work.archive.change(
                lambda records, _: records.correct_patient(patient.key, identity, held), filing.follow_correction
            )

        ask_identity(self, patient, save)

    def _ask_to_delete(self) -> None:
        if self.dossier is None:
            return
        patient, visits, word = self.dossier.patient, self.dossier.visits, line("Confirmation", hint="Type: delete")

        def submit() -> None:
            if word.text().strip().lower() != "delete":
                raise InputError("Type the word delete to go on.")
            filing = self._work.filing
            if filing.visit_id in [visit.id for visit in visits] or filing.slot.picked == patient.key:
                self._work.visit.clear()
            self._work.archive.change(lambda records, _: records.begin_deleting(patient.key), finish)

        def finish(_: None) -> None:
            self._work.archive.change(
                lambda records, progress: records.finish_deleting(progress),
                lambda _: self.notice.say("The patient was deleted.", "ok"),
                lane=Lane.BACKUP,
                title="Deleting the patient",
            )

        text = (
            f"All their visits ({len(visits)}) go too, signed or not, from the records and from the automatic backups. "
            "This cannot be undone. Exports and backups that you made yourself still hold them."
        )
        FormDialog(self, f"Delete {patient.identity.label}?", text, "Delete for good", submit, word).open()

    def _fetch_clinic_trail(self) -> None:
        self._work.archive.ask(
            lambda records: (records.audit.trail(None, MOST_AUDIT_ENTRIES), records.audit.verify()),
            lambda found: self._show_clinic_trail(*found),
        )

    def _show_clinic_trail(self, trail: "list[AuditEntry]", problems: list[str]) -> None:
        table = AuditTable()
        table.show_trail(trail)
        table.hideColumn(3)
        table.setMinimumSize(700, 320)
        text = "Exports, backups and deletions. Each patient's own trail is in their record."
        form = FormDialog(self, "The clinic's audit trail", text, "Close", lambda: None, table)
        form.notice.say(
            " ".join(problems[:5]) or "No entry of any trail was changed or removed.", "failed" if problems else "ok"
        )
        form.cancel.hide()
        form.open()

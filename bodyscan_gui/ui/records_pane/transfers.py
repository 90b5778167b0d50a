"""Exports, backups and restoring, from the window."""

import datetime
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QWidget

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import vault
from bodyscan_gui.records.folder import default_folder
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import TABLES, ask_file, ask_where_to_save, pattern
from bodyscan_gui.ui.widgets.form import FormDialog, secret
from bodyscan_gui.ui.widgets.parts import captioned

if TYPE_CHECKING:
    from bodyscan_gui.records.store import Records

_EXPORTS = {
    "visits.xlsx": "Excel workbook",
    "visits.csv": "CSV",
    "weights.xlsx": "Weights and treatments",
    "visits.json": "FHIR bundle",
    "research.csv": "Research table, without names",
    "visit.json": "FHIR bundle",
    "report.dcm": "DICOM report",
}


class Transfers:
    def __init__(self, parent: QWidget, work: Workstation, tell: Callable[[str], object]) -> None:
        self._parent, self._work, self._tell = parent, work, tell

    def add_exports(self, menu: QMenu, *names: str, visit_id: Callable[[], str] | None = None) -> None:
        for name in names:
            action = menu.addAction(f"{_EXPORTS[name]}…")
            action.setObjectName(name)
            action.triggered.connect(lambda _=False, name=name: self._export(name, visit_id() if visit_id else None))

    def import_measured(self) -> None:
        from bodyscan_gui.records.measurements import import_measurements

        if path := ask_file(self._parent, "A table with patient_id, date, method and the values", TABLES):
            done = f"The values in {path.name} are with their visits."
            self._run(lambda records, _: import_measurements(records, path), "Importing", done)

    def import_patients(self) -> None:
        if path := ask_file(self._parent, "A table with patient_id, and names, dates and weights", TABLES):
            self._import_patients(path, is_checked=False)

    def _import_patients(self, path: Path, *, is_checked: bool) -> None:
        def work(records: "Records", progress: Progress) -> object:
            from bodyscan_gui.records.course_import import UncheckedRowsError, import_patients

            try:
                return import_patients(records, path, is_checked=is_checked, progress=progress)
            except UncheckedRowsError as error:
                return error

        def finish(outcome: object) -> None:
            if isinstance(outcome, InputError):
                again = partial(self._import_patients, path, is_checked=True)
                FormDialog(self._parent, "Check these rows", str(outcome), "Import as checked", again).open()
            else:
                self._tell(str(outcome))

        self._work.archive.change(work, finish, lane=Lane.BACKUP, title="Importing")

    def back_up(self) -> None:
        first, second = secret("Passphrase"), secret("Again")

        def submit() -> None:
            passphrase = first.text()
            vault.require_strong(passphrase)
            if passphrase != second.text():
                raise InputError("The two passphrases differ.")
            name = f"BodyScan {datetime.date.today()}.bodyscan"
            if path := ask_where_to_save(first.window(), "Save the backup", name, "BodyScan backup"):
                self._run(
                    lambda records, progress: records.backups.write(
                        path, passphrase, overwrite=True, progress=progress
                    ),
                    "Backing up",
                    f"All the records are in {path.name}, encrypted.",
                )

        text = "All the records go into one encrypted file. Keep the passphrase: without it, nobody can restore them."
        boxes = (captioned(box.accessibleName(), box) for box in (first, second))
        FormDialog(self._parent, "Back up", text, "Choose where…", submit, *boxes).open()

    def restore(self) -> None:
        folder = (self._work.archive.data_dir or default_folder()) / "backups"
        kinds = pattern("BodyScan backups", (".bodyscan", ".sqlite", ".damaged"))
        if path := ask_file(self._parent, "Restore a backup", kinds, folder):
            self.ask_to_restore(
                path, f"Restore {path.name}?", salvage=path.name.endswith((".damaged", "records.sqlite"))
            )

    def ask_to_restore(self, path: Path, title: str, *, salvage: bool = False) -> None:
        passphrase, archive = secret("Passphrase"), self._work.archive

        def work(typed: str, progress: Progress) -> int:
            from bodyscan_gui.records.restoring import restore_backup

            login = archive.require_login()
            restore_backup(
                path,
                typed,
                archive.data_dir,
                login.name,
                password=login,
                overwrite=True,
                salvage=salvage,
                progress=progress,
            )
            return archive.records().visits.count()

        def finish(count: int) -> None:
            self._work.filing.refile()
            archive.keep_up()
            archive.changed.emit()
            self._tell(f"The records are now those of {path.name}, with {count_of(count, 'visit')}.")

        def submit() -> None:
            typed = passphrase.text()
            # A visit that stopped records could not take stays on screen, and is saved afterwards.
            if archive.stop is None:
                self._work.visit.clear()
            self._work.jobs.submit(Lane.RECORDS, lambda progress: work(typed, progress), finish, title="Restoring")

        text = "It replaces all the records. The present ones are kept among the automatic backups."
        items = [captioned("Passphrase", passphrase)] if not salvage and vault.is_encrypted(path) else []
        FormDialog(self._parent, title, text, "Restore", submit, *items).open()

    def _export(self, name: str, visit_id: str | None) -> None:
        if not (path := ask_where_to_save(self._parent, "Export", name, _EXPORTS[name])):
            return

        def write(records: "Records", progress: Progress) -> None:
            from bodyscan_gui.records.exports import courses, dicom, fhir, tables

            if name.endswith(".dcm") and visit_id:
                dicom.export_dicom(records, path, visit_id=visit_id, overwrite=True)
            elif name.startswith("weights"):
                courses.export_courses(records, path, overwrite=True, progress=progress)
            elif name.endswith(".json"):
                fhir.export_fhir(records, path, visit_id=visit_id, overwrite=True, progress=progress)
            else:
                is_research = name.startswith("research")
                tables.export_visits(records, path, research=is_research, overwrite=True, progress=progress)

        self._run(write, "Exporting", f"Saved as {path.name}.")

    def _run(self, work: "Callable[[Records, Progress], object]", title: str, outcome: str) -> None:
        self._work.archive.change(work, lambda _: self._tell(outcome), lane=Lane.BACKUP, title=title)

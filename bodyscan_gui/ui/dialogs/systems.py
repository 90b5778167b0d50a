"""The clinic's other systems: its PACS, the reports that wait for it, and its patient IDs in FHIR."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.roles import Role
from bodyscan_gui.report.units import format_day
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.dialogs.sheet import SettingsDialog
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.pacs import PACS_MODULE
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import line
from bodyscan_gui.ui.widgets.parts import button, captioned, column, frame, label, row, rule
from bodyscan_gui.ui.widgets.table import TextTable

if TYPE_CHECKING:
    from bodyscan_gui.records.pacs_queue import PacsServer
    from bodyscan_gui.records.store import Records

_BOXES = {
    "host": ("Host", "pacs.example.org"),
    "port": ("Port", "104"),
    "ae_title": ("Its AE title", ""),
    "own_ae_title": ("Our AE title", "BODYSCAN"),
}
_ID_SYSTEM = (
    "The URI by which your record system knows patient IDs. With it, FHIR exports join the patient that it has."
)


class SystemsDialog(SettingsDialog):
    def __init__(self, parent: QWidget, work: Workstation) -> None:
        super().__init__(parent, work, "PACS and FHIR")
        self.boxes = {name: line(caption, hint=hint) for name, (caption, hint) in _BOXES.items()}
        self.sends_all = QCheckBox("Send every report when it is signed")
        self.save = button("Test and save", self._read_server, "check")
        self._forget = button("Stop sending", lambda: self._change(_stop_sending, "No reports will be sent."))
        self.queue = TextTable("Reports not yet sent", {"Patient ID": 130, "Visit": 104, "State": 0})
        self.queue.setMinimumHeight(120)
        self.retry, self.give_up = button("Try now", self._retry, "refresh"), button("Do not send", self._give_up)
        self._waiting = frame(column(self.queue, row(self.retry, self.give_up, None)))
        self.id_system = line("Patient ID system", hint="https://example.org/mrn")
        self.id_system.editingFinished.connect(self._save_id_system)
        boxes = [captioned(box.accessibleName(), box, 84) for box in self.boxes.values()]
        self.fill(
            label("Signed reports go to this PACS, and nowhere else. An administrator names it.", "muted"),
            row(*boxes[:2], gap=18),
            row(*boxes[2:], gap=18),
            row(self.sends_all, None, self._forget, self.save),
            self._waiting,
            rule(),
            label(_ID_SYSTEM, "muted", wrap=True),
            captioned("Patient ID system", self.id_system),
            width_px=760,
        )
        work.pacs.changed.connect(self._show_queue)
        self._show_queue()

    def showEvent(self, event: QShowEvent) -> None:
        def read(records: "Records") -> "tuple[PacsServer | None, str]":
            from bodyscan_gui.records.exports.fhir import clinics_id_system

            return records.pacs.server, clinics_id_system(records)

        self.work.archive.ask(read, lambda found: self._show_settings(*found))
        super().showEvent(event)

    def _show_settings(self, server: "PacsServer | None", id_system: str) -> None:
        self.id_system.setText(id_system)
        if server:
            self.sends_all.setChecked(server.sends_all)
            for name, box in self.boxes.items():
                box.setText(str(getattr(server, name)))

    def _show_queue(self) -> None:
        pacs = self.work.pacs
        if pacs.unsent != self.queue.objects:
            self.queue.fill(
                ((each, [each.patient_id, format_day(each.visit_date), each.text]) for each in pacs.unsent), 0
            )
            for item in self.queue.items_shown:
                item.setToolTip(2, item.text(2))
        self._waiting.setVisible(bool(pacs.unsent))
        self._forget.setVisible(pacs.server is not None)

    def _read_server(self) -> None:
        from bodyscan_gui.records.pacs_queue import PacsServer

        host, port, ae_title, own = (box.text().strip() for box in self.boxes.values())
        number = int(port) if port.isdecimal() else 0 if port else 104
        try:
            self._test_and_save(PacsServer(host, number, ae_title, own or "BODYSCAN", self.sends_all.isChecked()))
        except InputError as error:
            self.notice.say(str(error), "failed")

    def _test_and_save(self, server: "PacsServer") -> None:
        jobs, archive = self.work.jobs, self.work.archive

        def work(progress: Progress) -> None:
            archive.records().audit.require(Role.ADMINISTRATOR, "name the PACS")
            jobs.engine.load(PACS_MODULE)
            from bodyscan_gui.records.exports.pacs import check_pacs

            with jobs.engine.set_aside():
                check_pacs(server)

        def save(_: None) -> None:
            self._change(
                lambda records: setattr(records.pacs, "server", server), f"Saved. {server.label} takes reports."
            )

        self.notice.say(f"Calling {server.label}…")
        jobs.submit(Lane.PACS, work, save)

    def _change(self, work: "Callable[[Records], object]", outcome: str) -> None:
        def finish(_: object) -> None:
            self.notice.say(outcome, "ok")
            self.work.pacs.send(only_due=False)

        self.work.archive.ask(work, finish)

    def _retry(self) -> None:
        if delivery := self.queue.current:
            self.work.pacs.change(lambda records: records.pacs.add(delivery.visit_id))

    def _give_up(self) -> None:
        if delivery := self.queue.current:
            self.work.pacs.change(lambda records: records.pacs.remove(delivery))

    def _save_id_system(self) -> None:
        uri = self.id_system.text()

        def save(records: "Records") -> None:
            from bodyscan_gui.records.exports.fhir import set_id_system

            set_id_system(records, uri)

        if self.id_system.isModified():
            self.id_system.setModified(False)
            self._change(save, "Saved.")


def _stop_sending(records: "Records") -> None:
    records.pacs.server = None


def open_systems(window: QWidget, work: Workstation) -> None:
    (window.findChild(SystemsDialog) or SystemsDialog(window, work)).open()

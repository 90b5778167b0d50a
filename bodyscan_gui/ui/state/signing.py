"""Signing the visit on screen."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from bodyscan_gui.core.results import Result
from bodyscan_gui.errors import InputError
from bodyscan_gui.ui.state.archive import RecordsAccess
from bodyscan_gui.ui.state.filing import Filing
from bodyscan_gui.ui.state.reporting import Reporting
from bodyscan_gui.ui.state.visit import Visit

if TYPE_CHECKING:
    from bodyscan_gui.records.store import Records


class VisitSigner(QObject):
    busy = Signal(bool)
    refused = Signal(str)
    signed = Signal(str, str, bool)
    """The patient's key, the visit's ID, and whether to print. The screen has been cleared."""

    def __init__(self, visit: Visit, filing: Filing, reporting: Reporting, archive: RecordsAccess) -> None:
        super().__init__()
        self._visit, self._filing, self._reporting, self._archive = visit, filing, reporting, archive

    def sign(self, result: Result | None, prints: bool) -> None:
        """Exactly this result, which the signer has seen, or nothing."""
        slot, saver, options = self._filing.slot, self._filing.saver, self._reporting.options

        def work(records: "Records") -> tuple[str, str]:
            saver.write_all()
            if slot.problem or slot.draft is None or slot.written is None or slot.written.result is not result:
                raise InputError(slot.problem or "The visit has changed: look at the report again, and then sign.")
            visit_id = slot.draft.visit_id
            records.signing.sign(visit_id, options, stamp=slot.draft.stamp)
            return records.visits.get(visit_id).patient_key, visit_id

        def finish(where: tuple[str, str]) -> None:
            saver.abandon(slot)
            self.busy.emit(False)
            if slot is self._filing.slot:
                self._visit.clear()
            self.signed.emit(*where, prints)

        def refuse(problem: str) -> None:
            self.busy.emit(False)
            self._filing.follow_anchor()
            self.refused.emit(problem)

        self.busy.emit(True)
        self._archive.ask(work, finish, on_failed=refuse)

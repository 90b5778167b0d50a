"""The window: four panes that read as steps, and the day and the patients beside them."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QWidget

from bodyscan_gui.ui.access.curtain import Curtain
from bodyscan_gui.ui.cohort.window import CohortWindow
from bodyscan_gui.ui.correct_pane.attention import needs_a_look
from bodyscan_gui.ui.correct_pane.pane import CorrectPane
from bodyscan_gui.ui.dialogs.calibration import CalibrationDialog
from bodyscan_gui.ui.dialogs.clinic import ClinicDialog
from bodyscan_gui.ui.dialogs.help import HelpDialog
from bodyscan_gui.ui.dialogs.sheet import SettingsDialog
from bodyscan_gui.ui.fit_pane.pane import FitPane
from bodyscan_gui.ui.header import HeaderBar
from bodyscan_gui.ui.import_pane.pane import ImportPane
from bodyscan_gui.ui.leaving import may_leave
from bodyscan_gui.ui.look.icons import app_icon
from bodyscan_gui.ui.records_pane.pane import RecordsPane
from bodyscan_gui.ui.records_pane.records_notice import RecordsNotice
from bodyscan_gui.ui.records_pane.signed_report import show_signed_report
from bodyscan_gui.ui.records_pane.stopped import StoppedNotice
from bodyscan_gui.ui.report_pane.pane import ReportPane
from bodyscan_gui.ui.shortcuts import add_command
from bodyscan_gui.ui.state.archive import NEEDS_ACCOUNT
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.status_bar import StatusBar
from bodyscan_gui.ui.today.pane import TodayPane
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import button, column, configured, frame, icon_button, restyle

if TYPE_CHECKING:
    from bodyscan_gui.records.patients import PatientRecord

_SHEETS = {"calibration": CalibrationDialog, "settings": ClinicDialog, "help": HelpDialog}
_PREFERRED_SIZE = QSize(1520, 900)


class MainWindow(QMainWindow):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        configured(self, windowTitle="BodyScan", windowIcon=app_icon(), acceptDrops=True)
        self.work = work
        self.setMinimumHeight(640)
        self.import_pane = ImportPane(work)
        to_import = partial(self.go_to, self.import_pane)
        self.correct_pane = CorrectPane(work, button("Go to Import", to_import, role="primary"), drops_frames=True)
        self.fit_pane, self.report_pane = FitPane(work), ReportPane(work)
        self._next_captions: dict[QWidget, str] = {
            self.import_pane: "",
            self.correct_pane: "Next: check outlines",
            self.fit_pane: "Next: see the fit",
            self.report_pane: "Next: report",
        }
        self._awaits_fit = False
        """Staff went on from Import before the fit could say whether the outlines need a look."""
        self.panes = QStackedWidget()
        for pane in self._next_captions:
            self.panes.addWidget(pane)
        self.records_pane, self._stage = RecordsPane(work), QStackedWidget()
        self.today_pane = TodayPane(work)
        for pane in (self.today_pane, self.panes, self.records_pane):
            self._stage.addWidget(pane)
        places = add_command(self, "today", self.show_today), add_command(self, "patients", self.show_patients)
        add_command(self, "weigh_in", self._weigh)
        steps = [
            add_command(self, f"step_{n + 1}", partial(self.go_to, pane)) for n, pane in enumerate(self._next_captions)
        ]
        sheets = [add_command(self, name, partial(self.open_sheet, name)) for name in _SHEETS]
        sheets.insert(0, add_command(self, "cohort", self.open_cohort))
        self.header = HeaderBar(work.visit, steps, places, add_command(self, "new_visit", self.new_visit), sheets)
        work.settings.follow("research_controls", sheets[0].setVisible)
        self.status = StatusBar(work, partial(self._step, -1), partial(self._step, 1))
        self.status.next.setToolTip(add_command(self, "next_step", self.status.next.click).toolTip())
        add_command(self, "add_photos", self.import_pane.choose_photos)
        add_command(self, "add_dxa", self.import_pane.choose_dxa)
        self.notice = Notice(icon_button("close", "Dismiss", self._dismiss))
        self.records_notice, self.stopped_notice = RecordsNotice(work), StoppedNotice(work)
        page = column(
            self.notice, self.stopped_notice, self.records_notice, self._stage, gap=10, margin=14, grows=[self._stage]
        )
        self.curtain = Curtain(self, work, frame(column(self.header, page, self.status, gap=0)))
        self.setCentralWidget(self.curtain)
        self.curtain.page.demo.clicked.connect(to_import)
        work.warned.connect(self._warn)
        work.archive.away_changed.connect(self._dismiss)
        work.archive.stop_changed.connect(self._follow_stop)
        work.archive.restored.connect(lambda text: self.notice.say(text, "ok"))
        for signal in (self.records_pane.visit_wanted, self.today_pane.visit_wanted):
            signal.connect(self._start_visit_for)
        self.today_pane.record_wanted.connect(self._show_record)
        for signal in (
            work.filing.resumed,
            self.import_pane.wanted,
            self.fit_pane.waiting.import_wanted,
            self.report_pane.waiting.import_wanted,
        ):
            signal.connect(to_import)
        self.import_pane.turn.frame_wanted.connect(self.correct_pane.show_shot)
        self.import_pane.turn.frame_wanted.connect(lambda _: self.go_to(self.correct_pane))
        self.import_pane.form.completed.connect(self._leave_form)
        work.signing.signed.connect(self._show_signed)
        work.signing.busy.connect(self._stage.setDisabled)
        work.visit.cleared.connect(self._dismiss)
        self.import_pane.wanted.connect(self._dismiss)
        for signal in (work.visit.shots_changed, work.visit.details_changed):
            signal.connect(self._show_step)
        work.fitting.changed.connect(self._follow_fit)
        if not self.restoreGeometry(work.settings.store.value("geometry", b"")):  # type: ignore[arg-type]
            self._fit_screen()
        self._show_step()
        self.today_pane.setFocus()
        self.curtain.follow()

    def _fit_screen(self) -> None:
        room = self.screen().availableSize()
        self.resize(_PREFERRED_SIZE.boundedTo(room))
        if self.size() != _PREFERRED_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def go_to(self, pane: QWidget) -> None:
        self.import_pane.form.commit()
        self._awaits_fit = False
        self.panes.setCurrentWidget(pane)
        self._stage.setCurrentWidget(self.panes)
        self._show_step()
        if pane in (self.fit_pane, self.report_pane):
            self.work.fitting.run()
            pane.setFocus()
        elif pane is self.import_pane:
            self.import_pane.form.focus_first_gap()

    def show_today(self) -> None:
        self.import_pane.form.commit()
        self._stage.setCurrentWidget(self.today_pane)
        self._show_step()
        self.today_pane.setFocus()

    def _weigh(self) -> None:
        if self._stage.isEnabled():
            self.show_today()
            self.today_pane.weigh()

    def _show_record(self, patient_key: str) -> None:
        self.show_patients()
        self.records_pane.show_patient(patient_key)

    def show_patients(self) -> None:
        self.import_pane.form.commit()
        self._stage.setCurrentWidget(self.records_pane)
        self._show_step()
        self.records_pane.patients.search.setFocus()
        self.records_pane.patients.search.selectAll()

    def open_sheet(self, name: str) -> None:
        kind = _SHEETS[name]
        (self.findChild(kind) or kind(self, self.work)).open()

    def open_cohort(self) -> CohortWindow:
        window = next(iter(self._cohort_windows()), None) or CohortWindow(self, self.work)
        window.show()
        window.raise_()
        window.activateWindow()
        return window

    def _cohort_windows(self) -> list[CohortWindow]:
        return [window for window in self.findChildren(CohortWindow) if window.isVisible()]

    def new_visit(self) -> None:
        if self._may_leave("Start a new visit"):
            self.work.visit.clear()
            self.go_to(self.import_pane)

    def _start_visit_for(self, patient: "PatientRecord") -> None:
        self.new_visit()
        if self.work.visit.is_empty:
            self.work.recognition.pick(patient)
            self.import_pane.form.fields["weight_kg"].box.setFocus()

    def _show_signed(self, patient_key: str, visit_id: str, prints: bool) -> None:
        self.panes.setCurrentWidget(self.import_pane)
        if self.today_pane.expects_more:
            self.show_today()
        else:
            self.show_patients()
            self.records_pane.show_visit(patient_key, visit_id)
        show_signed_report(self, self.work, visit_id, prints)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.import_pane.form.commit()
        self.work.filing.flush()
        if not all(window.close() for window in self._cohort_windows()) or not self._may_leave("Close BodyScan"):
            event.ignore()
            return
        self.work.settings.store.setValue("geometry", self.saveGeometry())
        self.hide()
        self.work.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _files(event.mimeData()) and self._stage.isEnabled():
            event.acceptProposedAction()
            self.import_pane.show_hover(True)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.import_pane.show_hover(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.import_pane.show_hover(False)
        # Once the drop has ended: the file manager waits for it, and there may be a question to ask.
        QTimer.singleShot(0, self, partial(self.import_pane.add_files, _files(event.mimeData())))

    def _leave_form(self) -> None:
        visit = self.work.visit
        if not (visit.shots or visit.surface or visit.is_tape_only):
            self.import_pane.choose_photos()
        else:
            self._step(1)

    def _dismiss(self) -> None:
        self.notice.say("")

    def _follow_stop(self) -> None:
        self._dismiss()
        for part in (self._stage, self.header, self.status):
            part.setEnabled(self.work.archive.stop is None)

    def _warn(self, problem: str) -> None:
        """Several files of one drop may each have a problem. An open sheet shows its own."""
        shown_elsewhere = (str(self.work.archive.stop), self.work.archive.away, NEEDS_ACCOUNT)
        if isinstance(QApplication.activeModalWidget(), SettingsDialog) or problem in shown_elsewhere:
            return
        lines = dict.fromkeys([*self.notice.text.splitlines(), problem])
        self.notice.say("\n".join(list(lines)[-4:]), "failed")

    def _after_import(self) -> QWidget:
        return self.correct_pane if needs_a_look(self.work.fitting.final) else self.report_pane

    def _neighbour(self, step: int) -> QWidget | None:
        """A visit without pictures skips Correct."""
        index, visit = self.panes.currentIndex() + step, self.work.visit
        if self.panes.widget(index) is self.correct_pane and (visit.is_tape_only or visit.surface):
            index += step
        return self.panes.widget(index)

    def _step(self, step: int) -> None:
        if self.records_pane.isVisible() and self.work.visit.is_empty and self.today_pane.expects_more:
            self.show_today()
        elif self._stage.currentWidget() is not self.panes:
            self.go_to(list(self._next_captions)[0 if self.work.visit.is_empty else self.panes.currentIndex()])
        elif self.panes.currentWidget() is self.import_pane:
            self._leave_import()
        elif pane := self._neighbour(step):
            self.go_to(pane)
        elif step > 0:
            self.new_visit()
            if self.work.visit.is_empty and self.today_pane.expects_more:
                self.show_today()

    def _leave_import(self) -> None:
        """Unless something must be entered first, which no later step could mend."""
        self.import_pane.form.commit()
        if self.work.visit.needs_input and not any(job.lane is Lane.FILES for job in self.work.jobs.running):
            self.import_pane.form.focus_obstacle()
            self.status.stress_obstacle()
        else:
            self.go_to(self._after_import())
            self._awaits_fit = self.work.fitting.final is None
            self.correct_pane.show_first_doubt()

    def _follow_fit(self) -> None:
        if self._awaits_fit and (final := self.work.fitting.final):
            self._awaits_fit = False
            if needs_a_look(final) and self.report_pane.isVisible():
                self.go_to(self.correct_pane)
                self.correct_pane.show_first_doubt()
        self._show_step()

    def _show_step(self) -> None:
        self.status.follow_visit(self._stage.currentWidget() is self.panes)
        if self._stage.currentWidget() is not self.panes:
            is_today = self._stage.currentWidget() is self.today_pane
            self.header.show_step("today" if is_today else "patients")
            self.status.back.hide()
            is_free = self.work.visit.is_empty
            self.status.next.setText(("New visit" if is_today else "Next patient") if is_free else "Back to the visit")
            restyle(self.status.next, "role", "primary" if is_free else "")
            return
        self.header.show_step(self.panes.currentIndex())
        self.status.back.setVisible(self.panes.currentIndex() > 0)
        following = self._neighbour(1) if self.panes.currentIndex() else self._after_import()
        self.status.next.setText(self._next_captions[following] if following else "Next patient")
        restyle(self.status.next, "role", "primary" if following else "")

    def _may_leave(self, action: str) -> bool:
        self.import_pane.form.commit()
        return may_leave(self, self.work, action)


def _files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]

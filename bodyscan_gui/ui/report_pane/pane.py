"""The Report pane: the PDF, the doubts to accept, and saving, printing and signing."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtPdfWidgets import QPdfView
from PySide6.QtWidgets import QCheckBox, QFrame, QStackedWidget, QWidget

from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.results import Result
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.ui.records_pane.signed_report import NOT_FOR_THE_PATIENT
from bodyscan_gui.ui.report_pane.advice import AdvicePanel
from bodyscan_gui.ui.report_pane.sign_dialog import ask_to_sign
from bodyscan_gui.ui.shortcuts import add_command
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import visit_file_name
from bodyscan_gui.ui.widgets.job_progress import Waiting
from bodyscan_gui.ui.widgets.notices import Notice, Placeholder
from bodyscan_gui.ui.widgets.parts import button, column, configured, empty, frame, label, row, rule, side_card
from bodyscan_gui.ui.widgets.pdf import ReportView, ask_and_save
from bodyscan_gui.ui.widgets.printing import ask_and_print
from bodyscan_gui.ui.widgets.segments import Segments

_NO_DEMO_SIGNING = "The demo patient is not kept in the records, so there is nothing to sign."


class DoubtsPanel(QFrame):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._archive = work.archive
        self._reporting = reporting = work.reporting
        self._listed: Result | None = None
        self.ticks: list[QCheckBox] = []
        self._withdraw = button("Withdraw", lambda: reporting.accept_doubts(""), role="quiet")
        self.verdict = Notice(self._withdraw)
        self._list = column(gap=10)
        self.accept = button("Accept", self._accept)
        self._form = frame(column(self._list, self.accept, gap=12))
        self.setLayout(column(self.verdict, self._form, gap=12))
        reporting.changed.connect(self._refresh)

    def _accept(self) -> None:
        self._reporting.accept_doubts(self._archive.staff or "Demo user")

    def _enable(self) -> None:
        self.accept.setEnabled(all(tick.isChecked() for tick in self.ticks))

    def _refresh(self) -> None:
        reporting = self._reporting
        if reporting.result is not self._listed:
            self._listed = reporting.result
            self._list_doubts()
        count = len(reporting.doubts)
        doubts = count_of(count, "doubt")
        if not count:
            self.verdict.say("No doubts. The report is ready.", "ok")
        elif reporting.accepted_by:
            self.verdict.say(f"{doubts} accepted by {reporting.accepted_by}.", "ok")
        else:
            self.verdict.say(f"{doubts} to put right, or to tick and accept, before printing.", "review")
        self._form.setVisible(count > 0 and not reporting.accepted_by)
        self._withdraw.setVisible(bool(reporting.accepted_by))

    def _list_doubts(self) -> None:
        empty(self._list)
        self.ticks = []
        for doubt in self._reporting.doubts:
            tick, text = configured(QCheckBox(), accessibleName=doubt.text), label(doubt.text, wrap=True)
            tick.toggled.connect(self._enable)
            line = row(tick, text, gap=2, grows=[text])
            line.setAlignment(tick, Qt.AlignmentFlag.AlignTop)
            self._list.addWidget(frame(line))
            self.ticks.append(tick)
        # New widgets would come last of the whole window, behind the button that they stand above.
        for first, second in pairwise((self._withdraw, *self.ticks, self.accept)):
            self.setTabOrder(first, second)
        self._enable()


class ReportPane(QStackedWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self._shown: bytes | None = None
        self._when_ready: Callable[[], None] | None = None
        self.view = ReportView(56)
        self._unmade = Placeholder("file-document-outline", "", "", button("Try again", work.reporting.remake))
        self._paper = QStackedWidget()
        self._paper.addWidget(self.view)
        self._paper.addWidget(self._unmade)
        self.doubts, self._outcome, self._hidden_note = DoubtsPanel(work), Notice(), Notice()
        self.advice = AdvicePanel(work)
        self.sign_button = button("Sign…", self._sign_visit, "draw-pen", "primary")
        self.print_button = button("Print…", self._print, "printer-outline")
        self.save_button = button("Save PDF…", self._save, "content-save-outline")
        self.photos = QCheckBox("Add the photos, faces covered")
        self.photos.clicked.connect(work.reporting.set_include_photos)
        self.hiding = QCheckBox("Hide body picture, weight and fat")
        self.hiding.clicked.connect(work.visit.set_hiding)
        self.hiding_picture = QCheckBox("Hide only the body picture")
        self.hiding_picture.clicked.connect(work.reporting.set_hide_body_picture)
        self.clinician_pages = QCheckBox("Add the clinician's pages")
        self.clinician_pages.clicked.connect(work.reporting.set_clinician_pages)
        zoom = Segments({False: "Page width", True: "Whole page"}, work.settings.whole_page)
        zoom.chosen.connect(self._zoom)
        self._zoom(zoom.value)
        side = column(
            label("Report", "title"),
            self.doubts,
            self.advice,
            self.sign_button,
            row(self.print_button, self.save_button),
            self._outcome,
            rule(),
            self.hiding,
            self.hiding_picture,
            self.clinician_pages,
            self.photos,
            self._hidden_note,
            None,
            zoom,
            gap=12,
            margin=16,
        )
        self.waiting, self._ready = Waiting(work, "file-document-outline"), QWidget()
        self._ready.setLayout(row(self._paper, side_card(side, 352), gap=14))
        self.addWidget(self.waiting)
        self.addWidget(self._ready)
        self._sign = add_command(self._ready, "sign", self.sign_button.click)
        for name, each in (("print", self.print_button), ("save", self.save_button)):
            each.setToolTip(add_command(self._ready, name, each.click).toolTip())
        work.reporting.changed.connect(self._refresh)
        self.doubts.accept.clicked.connect(lambda: self.view.setFocus())

    def showEvent(self, event: QShowEvent) -> None:
        self._work.reporting.watch(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._work.reporting.watch(False)

    def _zoom(self, whole_page: bool) -> None:
        self._work.settings.whole_page = whole_page
        self.view.setZoomMode(QPdfView.ZoomMode.FitInView if whole_page else QPdfView.ZoomMode.FitToWidth)

    def _refresh(self) -> None:
        reporting, hide = self._work.reporting, self._work.visit.hide_sensitive
        result = reporting.result
        self.setCurrentWidget(self._ready if result and result.status is not Status.FAILED else self.waiting)
        self.setFocusProxy(self.view if self.currentWidget() is self._ready else self.waiting)
        if reporting.pdf is not self._shown and (reporting.pdf or not reporting.has_pdf):
            self._shown, scrolled = reporting.pdf, self.view.verticalScrollBar().value()
            self.view.show_pdf(reporting.pdf, first_page_only=hide and reporting.with_clinician_pages)
            self.view.verticalScrollBar().setValue(scrolled if reporting.is_rewording else 0)
            self._outcome.say("")
        if self._when_ready and (reporting.pdf or not reporting.has_pdf):
            action, self._when_ready = self._when_ready, None
            if reporting.pdf:
                QTimer.singleShot(0, self, action)
        self._unmade.say("The report was not made", reporting.problem)
        self._paper.setCurrentWidget(self._unmade if reporting.problem else self.view)
        self.sign_button.setEnabled(reporting.can_print and not self._work.filing.is_demo)
        self.sign_button.setToolTip(_NO_DEMO_SIGNING if self._work.filing.is_demo else self._sign.toolTip())
        self.print_button.setEnabled(reporting.can_print)
        self.save_button.setEnabled(reporting.has_pdf)
        self.save_button.setText(" Save draft…" if reporting.doubts and not reporting.accepted_by else " Save PDF…")
        self.hiding.setChecked(hide)
        self.hiding_picture.setChecked(reporting.hide_body_picture)
        self.hiding_picture.setEnabled(not hide)
        self.photos.setChecked(reporting.include_photos)
        self.photos.setEnabled(bool(result and result.fit and any(v.view.photo is not None for v in result.fit.views)))
        self.clinician_pages.setVisible(hide)
        self.clinician_pages.setChecked(reporting.with_clinician_pages)
        self.photos.setVisible(not reporting.options.patient_page_only)
        self._hidden_note.say(NOT_FOR_THE_PATIENT if hide and reporting.with_clinician_pages else "", "review")

    def _sign_visit(self) -> None:
        if self.advice.commit():
            ask_to_sign(self, self._work)

    def _pdf_is_current(self, again: Callable[[], None]) -> bool:
        """Whether the PDF has the words just typed. If it is being remade for them, `again` runs once it is ready."""
        if not self.advice.commit():
            return False
        self._when_ready = again if self._work.reporting.pdf is None else None
        return self._when_ready is None

    def _print(self) -> None:
        if self._pdf_is_current(self._print) and (pdf := self._work.reporting.pdf) is not None:
            ask_and_print(self, self._work, pdf, lambda: self._note_output(pdf, "Sent to the printer."))

    def _save(self) -> None:
        work = self._work
        if self._pdf_is_current(self._save) and (pdf := work.reporting.pdf) is not None:
            name = visit_file_name(work.filing.identity, work.filing.day, ".pdf")
            ask_and_save(self, work.jobs, pdf, name, partial(self._note_output, pdf))

    def _note_output(self, pdf: bytes, outcome: str) -> None:
        if pdf is self._work.reporting.pdf:
            self._work.reporting.is_done = True
            self._outcome.say(outcome, "ok")
            self._work.filing.note("Printed or saved an unsigned report")

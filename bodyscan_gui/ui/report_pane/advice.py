"""What the clinician adds to the patient's pages: a few words, the next date, and the language."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from bodyscan_gui.core.language import ENGLISH, language_names
from bodyscan_gui.errors import InputError
from bodyscan_gui.followup.course import Advice
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.next_date import NextDateBox
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import DropDown, captioned, column, configured

_PAUSE_MS = 900


class AdvicePanel(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work, self._shown = work, Advice()
        hint = "Your words for the patient's first page"
        self.words = configured(QPlainTextEdit(), placeholderText=hint, accessibleName=hint, tabChangesFocus=True)
        self.words.setFixedHeight(76)
        self.words.document().setDocumentMargin(1)
        self.next_date, self.problem = NextDateBox(), Notice()
        self.language = configured(DropDown(), accessibleName="Language", toolTip="Translations are model-made.")
        rows = captioned("Next date", self.next_date, 64), captioned("Language", self.language, 64)
        self.setLayout(column(self.words, *rows, self.problem))
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._take_words)
        self.words.textChanged.connect(self._pause.start)
        self.words.installEventFilter(self)
        self.next_date.edited.connect(self.commit)
        self.language.activated.connect(lambda: work.reporting.set_language(self.language.currentData()))
        work.reporting.changed.connect(self._refresh)
        work.visit.cleared.connect(lambda: self._fill(Advice()))

    def showEvent(self, event: QShowEvent) -> None:
        if not self.language.count():
            for code, name in language_names().items():
                self.language.addItem(name, code)
            self._refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self._take_words()
        return False

    def commit(self) -> bool:
        """Take what is typed. Returns whether all of it could be taken."""
        self.next_date.start = self._work.filing.day
        try:
            self.next_date.show_date(day := self.next_date.date())
        except InputError as error:
            self.problem.say(str(error), "failed")
            return False
        return self._take(Advice(self._shown.words, day)) and self._take_words()

    def _take_words(self) -> bool:
        self._pause.stop()
        try:
            return self._take(Advice(self.words.toPlainText().strip(), self._shown.next_date))
        except InputError as error:
            self.problem.say(str(error), "failed")
            return False

    def _take(self, advice: Advice) -> bool:
        self._shown = advice
        self.problem.say("")
        self._work.reporting.set_advice(advice)
        return True

    def _fill(self, advice: Advice) -> None:
        self._shown = advice
        self.words.setPlainText(advice.words)
        self._pause.stop()
        self.next_date.show_date(advice.next_date)
        self.problem.say("")

    def _refresh(self) -> None:
        reporting = self._work.reporting
        self.next_date.start = self._work.filing.day
        if reporting.advice != self._shown:
            self._fill(reporting.advice)
        code = reporting.options.language or ENGLISH
        if self.language.count() and self.language.findData(code) < 0:
            self.language.addItem(code, code)
        self.language.setCurrentIndex(self.language.findData(code))

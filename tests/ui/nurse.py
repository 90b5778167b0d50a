"""Using the real window as a person does: by drops, clicks, keys and dialogs."""

import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QEventLoop, QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QLineEdit

from bodyscan_gui.records.folder import is_protected
from bodyscan_gui.ui.app import open_window
from bodyscan_gui.ui.records_pane.signed_report import SignedReport
from bodyscan_gui.ui.widgets.form import FormDialog

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
NO_KEYS = Qt.KeyboardModifier.NoModifier
STAFF, PASSWORD = "Clinician", "pencil orchard tide"


def wait_until(condition, timeout_s=120):
    """In a real event loop, which leaves the interpreter to the workers."""
    loop, poll, limit = QEventLoop(), QTimer(interval=2), QTimer(singleShot=True)
    poll.timeout.connect(lambda: loop.exit(1) if condition() else None)
    limit.timeout.connect(loop.quit)
    poll.start()
    limit.start(round(1000 * timeout_s))
    arrived = loop.exec()
    poll.timeout.disconnect()
    poll.stop()
    limit.stop()
    assert arrived, "The window never got there."


def dialog(kind=FormDialog):
    wait_until(lambda: isinstance(QApplication.activeModalWidget(), kind), 20)
    return QApplication.activeModalWidget()


def protect(folder):
    """Make `STAFF` the administrator of these records, unless they have accounts."""
    if not is_protected(folder):
        from bodyscan_gui.records.protection import protect_records  # Late, for the benchmarks that time the start.

        protect_records(folder, STAFF, PASSWORD)
    return folder


def open_signed_in(settings, folder, starts_visit=True):
    nurse = Nurse(open_window(QApplication.instance() or QApplication([]), settings, protect(folder)))
    assert nurse.sign_in()
    if starts_visit:
        nurse.window.go_to(nurse.window.import_pane)
    return nurse


class Nurse:
    def __init__(self, window):
        self.window, self.work = window, window.work
        self.form, self.canvas = window.import_pane.form, window.correct_pane.canvas
        self.focus()

    def sign_in(self, name=STAFF, password=PASSWORD):
        """Returns whether the window opened."""
        page = self.window.curtain.page
        self.focus()
        page.name.setText(name)
        page.password.setText(password)
        self.click(page.confirm)
        wait_until(lambda: not self.work.door.is_busy)
        return not self.window.curtain.is_drawn

    def focus(self, window=None):
        """There is no window manager to do it."""
        window = window or self.window
        window.activateWindow()
        assert QTest.qWaitForWindowActive(window)
        if window.parentWidget():  # Qt calls a dialog active while its parent still has the keyboard.
            wait_until(lambda: QApplication.activeWindow() is window, 20)

    def wait(self):
        wait_until(lambda: not self.work.jobs.running)

    def wait_for_result(self):
        wait_until(lambda: (self.work.fitting.final or self.work.fitting.problem) and not self.work.jobs.running)
        assert not self.work.fitting.problem
        return self.work.fitting.final

    def click(self, widget):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(
            widget, LEFT, pos=widget.rect().center() if not widget.inherits("QCheckBox") else _tick(widget)
        )

    def press(self, keys):
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))

    def type(self, box, text):
        box.setFocus()
        box.selectAll()
        QTest.keyClick(box, Qt.Key.Key_Delete)
        if text.isascii():
            QTest.keyClicks(box, text)
        else:
            box.insert(text)
        box.clearFocus()

    def enter(self, sex=None, name=None, patient_id=None, **numbers):
        for box, text in ((self.form.name, name), (self.form.patient_id, patient_id)):
            if text is not None:
                self.type(box, text)
        if sex:
            self.click(self.form.sex.buttons[sex])
        for field, text in numbers.items():
            if self.form.fields[field].isHidden():  # Another waist than the clinic's.
                self.work.settings.research_controls = True
            if not self.form.fields[field].isVisible():
                self.click(self.form.tape.handle)
            self.type(self.form.fields[field].box, str(text))

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        spot, copy = QPointF(self.window.rect().center()), Qt.DropAction.CopyAction
        QApplication.sendEvent(self.window, QDragEnterEvent(spot, copy, data, LEFT, NO_KEYS))
        QApplication.sendEvent(self.window, QDropEvent(spot, copy, data, LEFT, NO_KEYS))
        QApplication.processEvents()

    def go(self, step):
        self.click(self.window.header.steps[("import", "correct", "fit", "report").index(step)])
        QApplication.processEvents()

    def on_canvas(self, point):
        return self.canvas.to_screen.map(QPointF(*map(float, point))).toPoint()

    def stroke(self, *points, button=LEFT):
        """Points are in the photo's pixels."""
        QTest.mousePress(self.canvas, button, pos=self.on_canvas(points[0]))
        for point in points[1:]:
            QTest.mouseMove(self.canvas, self.on_canvas(point))
        QTest.mouseRelease(self.canvas, button, pos=self.on_canvas(points[-1]))

    def answer(self, *replies):
        """Queue what to do in the coming dialogs: a path to pick, a button's text, or a function of the dialog."""
        waiting, timer = list(replies), QTimer(self.window, interval=10)

        def look():
            dialog = QApplication.activeModalWidget()
            if dialog is None or dialog.inherits("SettingsDialog") or dialog.inherits("SignedReport"):
                return
            if isinstance(waiting[0], Path) and not isinstance(dialog, QFileDialog):
                return
            reply = waiting.pop(0)
            if not waiting:
                timer.stop()
            if isinstance(dialog, QFileDialog) and not callable(reply):
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(reply))
                dialog.accept()
            elif isinstance(reply, str):
                next(button for button in dialog.buttons() if button.text() == reply).click()
            else:
                reply(dialog)

        timer.timeout.connect(look)
        timer.start()

    def accept_doubts(self):
        doubts = self.window.report_pane.doubts
        if doubts.ticks and not self.work.reporting.accepted_by:
            for tick in doubts.ticks:
                self.click(tick)
            self.click(doubts.accept)

    def sign(self):
        """Accept any doubts, record any missing consent, sign, and close the signed report."""
        pane = self.window.report_pane
        self.wait_for_result()
        self.go("report")
        self.accept_doubts()
        wait_until(pane.sign_button.isEnabled, 20)
        if self.work.recognition.photo_consent is None and any(s.view.photo is not None for s in self.work.visit.shots):
            self.answer("They consent")
        self.click(pane.sign_button)
        self.click(dialog().confirm)
        dialog(SignedReport).accept()
        self.wait()
        self.focus()

    def open(self, name):
        self.window.findChild(QAction, name).trigger()
        return QApplication.activeModalWidget()

    def reads(self, widget=None):
        """The text of every label on screen."""
        return "\n".join(label.text() for label in (widget or self.window).findChildren(QLabel) if label.isVisible())


def _tick(box):
    return QPointF(8, box.height() / 2).toPoint()


def print_to(path):
    """A reply to the print dialog."""
    if sys.platform != "linux":
        pytest.skip("The print dialog is the system's own.")

    def reply(dialog):
        dialog.printer().setOutputFileName(str(path))
        dialog.done(dialog.DialogCode.Accepted)

    return reply

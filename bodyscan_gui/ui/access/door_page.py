"""What fills the window until somebody has signed in."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QTextDocument
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from bodyscan_gui.ui.state.door import DoorStage
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import line, secret
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import Item, button, captioned, column, configured, frame, label, row
from bodyscan_gui.ui.widgets.printing import choose_printer, keep_private

_KEEP_IT = (
    "If every administrator forgets their password, only this key opens the records. Keep it on paper, locked away."
)
_WORDS = {
    DoorStage.SET_UP: (
        "Protect your clinic's records",
        "You become the administrator, who adds the others. The records and their backups are encrypted.",
        "Protect the records",
    ),
    DoorStage.CONNECT: (
        "Use the clinic's server",
        "Your administrator has its address, and makes your account.",
        "Connect",
    ),
    DoorStage.RECOVERY_KEY: ("Your recovery key", f"{_KEEP_IT} It is not shown again.", "Go on"),
    DoorStage.SIGN_IN: ("Sign in to BodyScan", "", "Sign in"),
    DoorStage.RECOVER: ("Use the recovery key", "You become an administrator, with a new password.", "Sign in"),
}
_HINT = "At least 10 characters"


class DoorPage(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work, self._door, self._stage = work, work.door, DoorStage.OPEN
        self.title, self._text, self.notice = label("", "title"), label("", "muted", wrap=True), Notice()
        self.server = line("Server", hint="postgresql://server.clinic.example/bodyscan", longest=1000)
        self.typed_key, self.name = line("Recovery key"), line("Your name", longest=80)
        self.password, self.again = secret("Password"), secret("Again")
        self.key = configured(label(), alignment=Qt.AlignmentFlag.AlignCenter, accessibleName="Recovery key")
        self.key.setStyleSheet(f'font: 20px "{QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()}"')
        self.key.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.kept = QCheckBox("I have printed it or written it down")
        self.confirm = button("", self._submit, role="primary")
        self.demo = button("Try the demo", work.load_demo, role="quiet")
        self.to_server = button("Use the clinic's server…", partial(self._door.go, DoorStage.CONNECT), role="quiet")
        self.forgot = button("Forgot your password?", self._recover, role="quiet")
        back, self.print_button = button("Back", self._go_back), button("Print…", self._print, "printer-outline")
        boxes = (self.server, self.typed_key, self.name, self.password, self.again)
        rows = [frame(captioned(box.accessibleName(), box, 96)) for box in boxes]
        asking = {DoorStage.SET_UP, DoorStage.CONNECT, DoorStage.SIGN_IN, DoorStage.RECOVER}
        stages = ({DoorStage.CONNECT}, {DoorStage.RECOVER}, asking, asking, {DoorStage.SET_UP, DoorStage.RECOVER})
        self._shown_at: dict[QWidget, set[DoorStage]] = {
            **dict(zip(rows, stages, strict=True)),
            **{each: {DoorStage.RECOVERY_KEY} for each in (self.key, self.kept, self.print_button)},
            self.to_server: {DoorStage.SET_UP},
            self.forgot: {DoorStage.SIGN_IN},
            back: {DoorStage.CONNECT, DoorStage.RECOVER},
        }
        actions = row(self.to_server, self.forgot, None, back, self.print_button, self.confirm)
        parts: list[Item] = [self.title, self._text, 4, *rows, self.key, self.kept, self.notice, 4, actions]
        card = frame(column(*parts, gap=10, margin=28), "card")
        card.setFixedWidth(520)
        self.setLayout(column(None, row(None, card, None), row(None, self.demo, None), None))
        for box in boxes:
            box.returnPressed.connect(self._go_on)
        self._boxes = boxes
        self.kept.toggled.connect(self._refresh)
        self._door.changed.connect(self._refresh)
        self._door.refused.connect(self._refuse)
        self._door.told.connect(lambda text: self.notice.say(text, "ok"))
        self._refresh()

    def focus_first_gap(self) -> None:
        gaps: list[QWidget] = [box for box in self._boxes if box.isVisibleTo(self) and not box.text()]
        (gaps or [self.confirm])[0].setFocus()

    def _refresh(self) -> None:
        door, archive = self._door, self._work.archive
        is_new, self._stage = door.stage is not self._stage, door.stage
        if is_new:
            self.notice.say("")
            self.kept.setChecked(False)
            self.name.setText(archive.staff)
            for box in (self.password, self.again, self.typed_key):
                box.clear()
        self.key.setText("\n".join((door.recovery_key[:19], door.recovery_key[20:])))
        if door.stage is DoorStage.OPEN:
            return
        title, text, action = _WORDS[door.stage]
        if door.stage is DoorStage.SIGN_IN and archive.staff:
            title, text = "BodyScan is locked", "Any work on the screen is kept for whoever signs in."
        self.title.setText(title)
        self._text.setText(text)
        self._text.setVisible(bool(text))
        self.confirm.setText(action)
        self.confirm.setEnabled(
            not door.is_busy and (door.stage is not DoorStage.RECOVERY_KEY or self.kept.isChecked())
        )
        self.password.setPlaceholderText(_HINT if door.stage in (DoorStage.SET_UP, DoorStage.RECOVER) else "")
        for part, stages in self._shown_at.items():
            part.setVisible(door.stage in stages)
        self.demo.setVisible(not archive.staff)
        if is_new:
            self.focus_first_gap()

    def _go_on(self) -> None:
        if all(box.text() for box in self._boxes if box.isVisible()):
            self.confirm.click()
        else:
            self.focus_first_gap()

    def _submit(self) -> None:
        door, name, password = self._door, self.name.text(), self.password.text()
        self.notice.say("")
        if door.stage is DoorStage.RECOVERY_KEY:
            door.leave_recovery_key()
        elif not (name.strip() and password):
            self._refuse("Type your name and password.")
        elif self.again.isVisible() and self.again.text() != password:
            self._refuse("The two passwords differ.")
        elif door.stage is DoorStage.SET_UP:
            door.set_up(name, password)
        elif door.stage is DoorStage.CONNECT:
            door.connect_to(self.server.text(), name, password)
        elif door.stage is DoorStage.RECOVER:
            door.recover(self.typed_key.text(), name, password)
        else:
            door.sign_in(name, password)

    def _refuse(self, cause: str) -> None:
        self.notice.say(cause, "failed")
        box: QLineEdit = self.password if self.name.text().strip() else self.name
        box.setFocus()
        box.selectAll()

    def _recover(self) -> None:
        if self._work.archive.is_on_server():
            self.notice.say("An administrator can give you a new one, under Accounts.")
        else:
            self._door.go(DoorStage.RECOVER)
            self.notice.say("An administrator can give you a new password without this key.")

    def _go_back(self) -> None:
        self._door.go(DoorStage.SIGN_IN if self._work.archive.has_accounts() else DoorStage.SET_UP)

    def _print(self) -> None:
        printer = QPrinter()
        if choose_printer(self, printer):
            keep_private(printer)
            page = QTextDocument()
            page.setHtml(f"<h1>BodyScan recovery key</h1><h2><tt>{self._door.recovery_key}</tt></h2><p>{_KEEP_IT}</p>")
            page.print_(printer)

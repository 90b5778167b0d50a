"""The menu under the signed-in name, and its dialogs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QMenu, QWidget

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.errors import SignInError
from bodyscan_gui.records.roles import Role
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.shortcuts import add_command
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import FormDialog, line, required, secret
from bodyscan_gui.ui.widgets.parts import Item, button, captioned, row
from bodyscan_gui.ui.widgets.segments import Segments
from bodyscan_gui.ui.widgets.table import TextTable

if TYPE_CHECKING:
    from bodyscan_gui.records.login import Account
    from bodyscan_gui.records.store import Records

Work = Callable[["Records", Progress], Any]
_ROLES = (
    "Staff measure and file. A clinician also signs. "
    "An administrator also exports everybody, deletes and keeps accounts."
)


class WaitingForm(FormDialog):
    """`prepare` reads the boxes and gives the work. The form stays until that is done, and shows why if it fails."""

    def __init__(
        self,
        parent: QWidget,
        work: Workstation,
        words: tuple[str, str, str],
        prepare: Callable[[], Work],
        *items: Item,
        then: Callable[[Any], object] | None = None,
    ) -> None:
        super().__init__(parent, *words, prepare, *items)
        self._work, self._then = work, then

    def reject(self) -> None:
        if self.confirm.isEnabled():
            super().reject()

    def _try(self, submit: Callable[[], Any]) -> None:
        try:
            job = submit()
        except InputError as error:
            self._fail(str(error))
            return
        self._set_busy(True)
        self._work.archive.change(job, self._finish, lane=Lane.SIGN_IN, on_failed=self._fail)

    def _finish(self, outcome: object) -> None:
        self.accept()
        if self._then:
            self._then(outcome)

    def _fail(self, cause: str) -> None:
        self._set_busy(False)
        self.notice.say(cause, "failed")

    def _set_busy(self, is_busy: bool) -> None:
        self.notice.say("Working…" if is_busy else "")
        self.confirm.setEnabled(not is_busy)
        self.cancel.setEnabled(not is_busy)


class AccountMenu(QMenu):
    def __init__(self, parent: QWidget, work: Workstation) -> None:
        super().__init__(parent)
        self._parent, self._work = parent, work
        self.lock = add_command(parent, "lock", work.door.lock)
        self.addAction(self.lock)
        self.addAction("Change my password…", self._change_password).setObjectName("change_password")
        self.addSeparator()
        self.accounts = self.addAction("Accounts…", lambda: AccountsDialog(parent, work).open())
        self.recovery = self.addAction("New recovery key…", self._renew_key)
        self.moving = self.addAction("", self._move)
        self.aboutToShow.connect(self._refresh)

    def _refresh(self) -> None:
        is_on_server = self._work.archive.is_on_server()
        self.moving.setText(f"Move the records to {'this computer' if is_on_server else 'a server'}…")
        for action in (self.accounts, self.recovery, self.moving):
            action.setVisible(self._work.archive.role is Role.ADMINISTRATOR)
        self.recovery.setVisible(self.recovery.isVisible() and not is_on_server)

    def _change_password(self) -> None:
        present, boxes = secret("Present"), _password_boxes()

        def prepare() -> Work:
            old, new = present.text(), _typed_twice(*boxes)

            def change(records: "Records", _: Progress) -> None:
                from bodyscan_gui.records import passwords

                with passwords.guess(records.folder, records.audit.staff):
                    if not (records.audit.login and records.audit.login.has_password(old)):
                        raise SignInError("The present password is wrong.")
                records.accounts.set_password(records.audit.staff, new)

            return change

        words = ("Change your password", "A few unrelated words make a good one.", "Change it")
        WaitingForm(self._parent, self._work, words, prepare, *_rows(present, *boxes)).open()

    def _renew_key(self) -> None:
        words = ("Make a new recovery key?", "The one that you have will stop working.", "Make it")
        then = self._work.door.show_recovery_key
        WaitingForm(self._parent, self._work, words, lambda: _new_recovery_key, then=then).open()

    def _move(self) -> None:
        if self._work.archive.is_on_server():
            self._move_to_folder()
        else:
            self._move_to_server()

    def _move_to_folder(self) -> None:
        abandon = QCheckBox("Another room's computer is broken: go on without it")

        def prepare() -> Work:
            from bodyscan_gui.records.moving import move_to_folder

            return partial(move_to_folder, abandon_rooms=abandon.isChecked())

        text = (
            "First close BodyScan in the other rooms, which can no longer use the records afterwards. "
            "The records and accounts come here, encrypted, and the server keeps no patient."
        )
        words = ("Move the records to this computer?", text, "Move them")
        WaitingForm(self._parent, self._work, words, prepare, abandon, then=self._moved).open()

    def _move_to_server(self) -> None:
        server = line("Server", hint="postgresql://server.clinic.example/bodyscan", longest=1000)
        owner, password = line("Owner"), secret("Password")

        def prepare() -> Work:
            from bodyscan_gui.records.address import Address

            login = required(owner.text(), "Type the login that owns the database.")
            address = replace(Address.parse(server.text()), owner=login, owner_password=password.text())

            def move(records: "Records", progress: Progress) -> None:
                from bodyscan_gui.records.moving import move_to_server

                move_to_server(records, address, progress)

            return move

        text = (
            "The records and accounts go to an empty PostgreSQL database, and every room can then use them. "
            "This computer keeps no copy or backup. The login that owns the database is needed once, and is not kept."
        )
        words = ("Move the records to a server", text, "Move them")
        WaitingForm(self._parent, self._work, words, prepare, *_rows(server, owner, password), then=self._moved).open()

    def _moved(self, recovery_key: str | None) -> None:
        work = self._work
        work.archive.sign_out()
        if recovery_key:
            work.door.show_recovery_key(recovery_key)
        else:
            work.door.lock()
            work.door.told.emit("The records are on the server, whose administrator must now back them up.")


class AccountsDialog(FormDialog):
    def __init__(self, parent: QWidget, work: Workstation) -> None:
        table = TextTable("Accounts", {"Name": 0, "Role": 130})
        table.setMinimumSize(520, 220)
        add = button("Add…", self._add, "account-plus-outline")
        others = button("Role…", self._set_role), button("New password…", self._reset), button("Remove…", self._remove)
        super().__init__(parent, "Accounts", _ROLES, "Close", lambda: None, table, row(add, None, *others))
        self._work, self.table, self.add, self.others = work, table, add, others
        self.cancel.hide()
        table.currentItemChanged.connect(self._follow_choice)
        self._latest = Latest(work.jobs, Lane.RECORDS)
        self.finished.connect(lambda: self._latest.drop())
        self._follow_choice()
        self._load()

    def _load(self, _: object = None) -> None:
        self._latest.submit(lambda _: self._work.archive.records().accounts.all(), self._show)

    def _show(self, accounts: "list[Account]") -> None:
        self.table.fill([(each, (each.name, each.role.title())) for each in accounts], 0)
        self._follow_choice()

    def _follow_choice(self) -> None:
        for each in self.others:
            each.setEnabled(bool(self.table.current) and self.table.current.name != self._work.archive.staff)

    def _ask(self, words: tuple[str, str, str], prepare: Callable[[], Work], *items: Item) -> None:
        WaitingForm(self, self._work, words, prepare, *items, then=self._load).open()

    def _add(self) -> None:
        name, role, boxes = line("Name", longest=80), _role_choice(Role.STAFF), _password_boxes()

        def prepare() -> Work:
            given = name.text(), str(role.value), _typed_twice(*boxes)
            return lambda records, _: records.accounts.add(*given)

        words = (
            "Add an account",
            "The name stands in signatures and the audit trail. Let them type the password.",
            "Add",
        )
        self._ask(words, prepare, *_rows(name), captioned("Role", role), *_rows(*boxes))

    def _set_role(self) -> None:
        name, role = self.table.current.name, _role_choice(self.table.current.role)

        def prepare() -> Work:
            chosen = str(role.value)
            return lambda records, _: records.accounts.set_role(name, chosen)

        self._ask((f"The role of {name}", _ROLES, "Save"), prepare, role)

    def _reset(self) -> None:
        name, boxes = self.table.current.name, _password_boxes()

        def prepare() -> Work:
            password = _typed_twice(*boxes)
            return lambda records, _: records.accounts.set_password(name, password)

        self._ask((f"A new password for {name}", "Let them type it.", "Change it"), prepare, *_rows(*boxes))

    def _remove(self) -> None:
        name = self.table.current.name

        def finish(_: object) -> None:
            self._work.archive.keep_up()
            self._load()

        def remove(records: "Records", _: Progress) -> None:
            records.accounts.remove(name, finish=False)

        words = (f"Remove the account of {name}?", "Their access ends at once. What they signed stays.", "Remove")
        WaitingForm(self, self._work, words, lambda: remove, then=finish).open()


def _new_recovery_key(records: "Records", _: Progress) -> str:
    return records.accounts.new_recovery_key()


def _role_choice(role: Role) -> Segments:
    return Segments({each: each.title() for each in Role}, role)


def _password_boxes() -> tuple[QLineEdit, QLineEdit]:
    return secret("Password", "At least 10 characters"), secret("Again")


def _typed_twice(first: QLineEdit, second: QLineEdit) -> str:
    if first.text() != second.text():
        raise InputError("The two passwords differ.")
    return first.text()


def _rows(*boxes: QLineEdit) -> list[Item]:
    return [captioned(box.accessibleName(), box) for box in boxes]

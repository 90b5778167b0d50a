"""The records in PostgreSQL."""

import socket
import ssl
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pg8000
from pg8000.converters import make_params
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError

from bodyscan_gui.errors import InputError
from bodyscan_gui.records import migrations
from bodyscan_gui.records.address import Address
from bodyscan_gui.records.database import Database, require_known
from bodyscan_gui.records.errors import MovedAwayError, NotAllowedError, SignInError, UnreachableError
from bodyscan_gui.records.login import ENDED
from bodyscan_gui.records.server_rules import SCHEMA, TAKE_TURN, drop_rules, make_rules

_ANSWER_TIMEOUT_S = 15
_OWNERS_TIMEOUT_S = 600
_CONFIRMATION_TIMEOUT_S = 15
"""For the server to say whether it stored a write that it had not confirmed."""
_MOST_PREPARED = 300
_SESSION = {
    "search_path": SCHEMA,
    "synchronous_commit": "on",
    "jit": "off",
    # A workstation that dies in its turn must not keep the others waiting.
    "idle_in_transaction_session_timeout": "10s",
}
_UNREACHABLE = ("08", "57P", "25P03", "53300")
"""How an SQLSTATE begins for a broken connection, a shutdown, a transaction that idled, and too many connections."""
_NOT_FOUND = ("42P01", "42883", "42704")
"""A login that was dropped finds no table, function or role."""
_CAUSES = {
    "53100": "its disk is full. All that was saved before is safe",
    "3D000": "it has no database of that name",
    "22021": "a text holds the character NUL, which it cannot store",
    "25006": "it is read-only",
}


class _PreparingConnection(pg8000.Connection):
    """pg8000 makes three round trips for each statement, and the server plans it anew. A prepared one takes one."""

    def __init__(self, *given: Any, **options: Any) -> None:
        super().__init__(*given, **options)
        self._prepared: dict[str, Any] = {}

    def close(self) -> None:
        # The pool would log the failure to say goodbye to a server that has gone.
        with suppress(pg8000.InterfaceError, OSError):
            super().close()

    def execute_unnamed(self, statement: str, vals: Any = (), oids: Any = (), stream: Any = None) -> Any:
        if statement not in self._prepared:
            if len(self._prepared) >= _MOST_PREPARED:
                return super().execute_unnamed(statement, vals, oids, stream)
            self._prepared[statement] = self.prepare_statement(statement, oids)
        name, columns, readers = self._prepared[statement]
        return self.execute_named(name, make_params(self.py_types, vals), columns, readers, statement)


class Server(Database):
    def __init__(self, address: Address, login: tuple[str, str] | None = None) -> None:
        """Without an account's `login` and secret, as the database's owner."""
        self.address, self.is_owner = address, login is None
        self.login = login or address.owner_login()
        self.password_salt = b""
        """Once it is set, every transaction is refused unless the account still has this password."""
        self.engine = create_engine(
            "postgresql+pg8000://",
            creator=lambda: self._connect(self.login),
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
        )

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        # The owner also reads a database that has no rules yet.
        check = "" if self.is_owner else f"SELECT require_session('{self.password_salt.hex()}')"
        with self._transaction(f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {check}") as (db, _):
            yield db
            db.exec_driver_sql("COMMIT")

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        token, is_sent = uuid.uuid4(), False
        try:
            with self._transaction(f"BEGIN; SELECT begin_write('{token}', '{self.password_salt.hex()}')") as (
                db,
                version,
            ):
                require_known(int(version))
                yield db
                is_sent = True
                db.exec_driver_sql("COMMIT")
        except UnreachableError:
            if not (is_sent and self._was_stored(token)):
                raise

    def checked_version(self) -> int:
        with self.reading() as db:
            return _version_of(db)

    def upgrade(self) -> None:
        if not self.is_owner:
            raise InputError(
                "The records on the server are of an older BodyScan. Its administrator upgrades them with: "
                "bodyscan records upgrade --server postgresql://OWNER@HOST/DATABASE"
            )
        with self._transaction(f"BEGIN; SELECT {TAKE_TURN}") as (db, _):
            db.exec_driver_sql(
                f"SET LOCAL idle_in_transaction_session_timeout = 0; CREATE SCHEMA IF NOT EXISTS {SCHEMA}"
            )
            drop_rules(db)
            migrations.upgrade(db, _version_of(db), migrations.newest())
            make_rules(db, self.address.group)
            db.exec_driver_sql("COMMIT")

    def pulse(self) -> object:
        with self._transaction("SELECT max(number) FROM receipts") as (_, number):
            return number

    def _connect(self, login: tuple[str, str]) -> Any:
        user, password = login
        connection = _PreparingConnection(
            user,
            password=password,
            database=self.address.database,
            timeout=_OWNERS_TIMEOUT_S if self.is_owner else _ANSWER_TIMEOUT_S,
            application_name="BodyScan",
            startup_params=_SESSION,
            **self.address.connection_options(),
        )
        # pg8000 leaves Nagle's algorithm on, which holds each large statement for a delayed acknowledgement: 40 ms.
        if connection._usock.family in (socket.AF_INET, socket.AF_INET6):
            connection._usock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    @contextmanager
    def _transaction(self, statement: str) -> Iterator[tuple[Connection, Any]]:
        """Yields the statement's answer too. A kept connection may be from before a restart, so it is tried twice."""
        for is_last_try in (False, True):
            is_begun = False
            try:
                with self.engine.connect() as db:
                    is_last_try |= not db.info.get("is_used")
                    db.info["is_used"] = True
                    try:
                        answer = db.exec_driver_sql(statement)
                        is_begun = True
                        yield db, answer.scalar() if answer.returns_rows else None
                        return
                    except (DBAPIError, OSError):
                        db.invalidate()
                        raise
            except (DBAPIError, OSError) as error:
                named = self._explained(getattr(error, "orig", error), error)
                if isinstance(named, UnreachableError):
                    self.engine.dispose()
                if is_begun or is_last_try or not isinstance(named, UnreachableError):
                    raise named from None

    def _was_stored(self, token: uuid.UUID) -> bool:
        deadline = time.monotonic() + _CONFIRMATION_TIMEOUT_S
        while time.monotonic() < deadline:
            try:
                with self._transaction(f"SELECT was_stored('{token}')") as (_, was_stored):
                    return bool(was_stored)
            except UnreachableError:
                time.sleep(0.2)
        raise UnreachableError(
            "The server went away before it confirmed this. Look whether it was saved, once it is back."
        )

    def _explained(self, cause: BaseException, error: Exception) -> Exception:
        where, said, fields = f"The server {self.address.host}", str(cause), _fields_of(cause)
        code = fields.get("C", "")
        if isinstance(cause, ssl.SSLCertVerificationError):
            return InputError(
                f"{where} has a certificate that is not trusted ({cause.verify_message}): see sslrootcert."
            )
        if "refuses SSL" in said:
            return InputError(f"{where} offers no TLS, so nothing was sent to it.")
        if code.startswith("28") or "no password was provided" in said:
            if "pg_hba" in said:
                return InputError(
                    f"{where} does not admit this computer to a database named {self.address.database!r}: "
                    "check that name, and the server's pg_hba.conf."
                )
            if self.is_owner and not self.login[1]:
                return SignInError(f"{where} needs the password of the owner's login, {self.login[0]}: set PGPASSWORD.")
            if self.is_owner and not self.address.owner:
                return SignInError(f"{where} needs the owner's login in its address: postgresql://OWNER@HOST/DATABASE.")
            return SignInError(
                f"{where} refuses the owner's login, {self.login[0]}, or its password." if self.is_owner else ENDED
            )
        if code == "BS002":
            return MovedAwayError(fields["M"])
        if code.startswith(_UNREACHABLE) or (not code and isinstance(cause, pg8000.InterfaceError | OSError)):
            return UnreachableError(f"{where} does not answer.")
        if code in _NOT_FOUND and not self.is_owner:
            return SignInError(ENDED)
        if code in ("BS001", "42501"):
            return NotAllowedError(fields["M"] if code == "BS001" else f"{where} does not allow this: {fields['M']}.")
        return InputError(f"{where} cannot be used: {_CAUSES[code]}.") if code in _CAUSES else error


def _fields_of(error: BaseException) -> dict[str, str]:
    """Of an error that the server sent: C is its SQLSTATE, and M its message."""
    return error.args[0] if error.args and isinstance(error.args[0], dict) else {}


def _version_of(db: Connection) -> int:
    if db.exec_driver_sql(f"SELECT to_regclass('{SCHEMA}.alembic_version')").scalar() is None:
        return 0
    return require_known(int(db.execute(migrations.alembic_version.select()).scalar_one()))

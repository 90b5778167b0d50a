"""Where a PostgreSQL server is, and how a connection to it is secured."""

import getpass
import hashlib
import ipaddress
import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.folder import POINTER_NAME, flush, flush_folder, points_at_server
from bodyscan_gui.support.files import replacing

EXAMPLE = "postgresql://server.clinic.example/bodyscan"


@dataclass(frozen=True)
class Address:
    host: str
    """Or the folder of a Unix socket."""
    port: int
    database: str
    authority: str = ""
    """A file with the certificate that the server's is checked against. By default, the computer's own list."""
    asks_for_tls: bool = False
    owner: str = ""
    """The login that owns the database, which only setting up, upgrading and restoring need."""
    owner_password: str = field(default="", repr=False)

    @classmethod
    def parse(cls, url: str) -> "Address":
        try:
            parts = urlsplit(url.strip())
            options = dict(parse_qsl(parts.query))
            host, port = options.pop("host", parts.hostname), int(options.pop("port", parts.port or 5432))
        except ValueError:
            host = None
        if not host or parts.scheme.partition("+")[0] not in ("postgresql", "postgres") or not parts.path[1:]:
            raise InputError(f"Write the server's address like {EXAMPLE}.")
        authority, mode = options.pop("sslrootcert", ""), options.pop("sslmode", "")
        owner = options.pop("user", unquote(parts.username or ""))
        if options:
            raise InputError(f"The server's address takes sslrootcert and sslmode, and not {next(iter(options))}.")
        authority = "" if authority in ("", "system") else str(Path(authority).expanduser().absolute())
        tls = bool(authority) or mode in ("require", "verify-ca", "verify-full")
        address = cls(host, port, unquote(parts.path[1:]), authority, tls, owner, unquote(parts.password or ""))
        if not address.is_local and mode in ("disable", "allow", "prefer"):
            raise InputError("A server on another computer needs verified TLS: leave sslmode out.")
        return address

    def __str__(self) -> str:
        """Without any login or password."""
        is_socket = self.host.startswith("/")
        host = "localhost" if is_socket else f"[{self.host}]" if ":" in self.host else self.host
        options = {
            "host": self.host if is_socket else "",
            "sslrootcert": self.authority,
            "sslmode": "verify-full" if self.asks_for_tls else "",
        }
        query = urlencode({name: value for name, value in options.items() if value}, safe="/")
        return f"postgresql://{host}:{self.port}/{quote(self.database)}?{query}".removesuffix("?")

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost" or self.host.startswith("/")

    @property
    def group(self) -> str:
        """The role of which every account is a member. Roles are shared by all of a server's databases."""
        return f"bodyscan_{hashlib.sha256(self.database.encode()).hexdigest()[:8]}"

    def login_of(self, account_key: str) -> str:
        return f"{self.group}_{hashlib.sha256(account_key.encode()).hexdigest()[:16]}"

    def owner_login(self) -> tuple[str, str]:
        user = self.owner or os.environ.get("PGUSER") or getpass.getuser()
        return user, self.owner_password or os.environ.get("PGPASSWORD", "")

    def connection_options(self) -> dict[str, Any]:
        if self.host.startswith("/"):
            return {"unix_sock": f"{self.host}/.s.PGSQL.{self.port}", "ssl_context": False}
        tls: ssl.SSLContext | bool = False
        if self.asks_for_tls or not self.is_local:
            try:
                tls = ssl.create_default_context(cafile=self.authority or None)
            except OSError as error:
                raise InputError(f"{self.authority} cannot be read as a certificate.") from error
        return {"host": self.host, "port": self.port, "ssl_context": tls}


def server_of(folder: Path) -> Address | None:
    """The server at which a data folder points."""
    return Address.parse(_pointer_lines(folder)[0]) if points_at_server(folder) else None


def move_under_way(folder: Path) -> str:
    """The ID of an unfinished move. The folder's records are only a copy, unless the server was closed with this ID."""
    return "".join(_pointer_lines(folder)[1:]) if points_at_server(folder) else ""


def point_at(folder: Path, address: Address | None, move_id: str = "") -> None:
    if address:
        with replacing(folder / POINTER_NAME) as scratch:
            scratch.write_text(f"{address}\n{move_id}\n", "utf-8")
            flush(scratch)
    else:
        (folder / POINTER_NAME).unlink(missing_ok=True)
    flush_folder(folder)


def points_at(folder: Path, address: Address | None) -> bool:
    return points_at_server(folder) and str(server_of(folder)) == str(address)


def _pointer_lines(folder: Path) -> list[str]:
    return (folder / POINTER_NAME).read_text("utf-8").split("\n")

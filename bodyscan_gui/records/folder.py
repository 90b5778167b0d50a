"""Where the records lie, and who may read them."""

import os
from pathlib import Path

import platformdirs

from bodyscan_gui.errors import InputError

BACKUPS_NAME, KEYS_NAME, POINTER_NAME = "backups", "keyring", "server"

# SQLite's locks are unreliable on these, and two computers would corrupt the file without a sign.
_NETWORK_FILE_SYSTEMS = frozenset(
    {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "ncpfs", "webdav", "davfs", "ceph", "glusterfs", "lustre"}
    | {"sshfs", "rclone", "s3fs", "gcsfuse", "gvfsd-fuse", "vboxsf", "vmhgfs-fuse"}
)


def default_folder() -> Path:
    return platformdirs.user_data_path("BodyScan", appauthor=False) / "records"


def keyring_paths(folder: Path) -> tuple[Path, Path]:
    """Nothing opens without this file, so a copy goes wherever the backups go."""
    return folder / KEYS_NAME, folder / BACKUPS_NAME / KEYS_NAME


def is_protected(folder: Path) -> bool:
    return any(map(os.path.exists, keyring_paths(folder)))


def points_at_server(folder: Path) -> bool:
    return os.path.isfile(folder / POINTER_NAME)  # noqa: PTH113


def is_on_network(path: Path) -> bool:
    """By the innermost mount that holds the path, links followed."""
    import psutil

    path = path.resolve()
    if path.drive.startswith("\\\\"):
        return True
    holders = [each for each in psutil.disk_partitions(all=True) if path.is_relative_to(each.mountpoint)]
    # Of two mounts at one place, the later hides the earlier.
    mount = max(reversed(holders), key=lambda each: len(each.mountpoint), default=None)
    if mount is None:
        return False
    return mount.fstype.lower().removeprefix("fuse.") in _NETWORK_FILE_SYSTEMS or "remote" in mount.opts.split(",")


def require_local(folder: Path) -> None:
    if is_on_network(folder):
        raise InputError(f"{folder} is on a network share, where the records could be damaged: use a local folder.")


def make_private_folder(folder: Path) -> None:
    """Close the folder to others if it is new or empty. One that holds other things is the user's to manage."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if not any(folder.iterdir()) and _is_mine(folder):
        folder.chmod(0o700)


def make_private_file(path: Path) -> None:
    """SQLite gives a journal the permissions of its database."""
    if not path.exists():
        # Only when absent: closing any descriptor of a database drops this process's locks on it.
        path.touch(0o600)
    if path.stat().st_mode & 0o077 and _is_mine(path):
        path.chmod(0o600)


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def rename_durably(source: Path, target: Path) -> None:
    source.replace(target)
    flush_folder(target.parent)


def flush_folder(path: Path) -> None:
    """Or a power cut could bring a replaced file back, without what has been saved since."""
    if os.name == "posix":
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _is_mine(path: Path) -> bool:
    return not hasattr(os, "getuid") or path.stat().st_uid == os.getuid()

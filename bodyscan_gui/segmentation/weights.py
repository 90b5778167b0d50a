"""Where the two networks' files are, and the one download that the workstation ever makes."""

import hashlib
import os
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from pathlib import Path

import msgspec
import platformdirs

from bodyscan_gui.errors import InputError
from bodyscan_gui.support.files import unwritable
from bodyscan_gui.support.progress import Progress, part_of, silent
from bodyscan_gui.support.resources import resource_path

FOLDER_VARIABLE = "BODYSCAN_MODELS"
_CHUNK_BYTES = 1 << 18
_TIMEOUT_S = 30
_PAUSES_S = (1, 2, 4, 8)
"""Between attempts that bring nothing."""


@dataclass(frozen=True)
class NetworkFile:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class HubNetwork:
    """One revision of a model on the Hugging Face hub."""

    repository: str
    revision: str
    files: tuple[NetworkFile, ...]
    graphs: tuple[str, ...] = ()
    """Ours, in `resources/models`, which read their weights from it."""

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


DETECTOR = HubNetwork(
    "facebook/detr-resnet-50",
    "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    (
        NetworkFile("config.json", 4592, "e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6"),
        NetworkFile("model.safetensors", 166587896, "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81"),
    ),
    ("detr.onnx",),
)
SAM = HubNetwork(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    (
        NetworkFile("config.json", 5695, "860aff9751b139d83a4ad7df1e5535416fded533e0ead02625edbefcb9953cce"),
        NetworkFile("model.safetensors", 155908064, "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7"),
    ),
    ("sam_encoder.onnx", "sam_decoder.onnx"),
)
NETWORKS = (DETECTOR, SAM)
DOWNLOAD_MB = round(sum(file.size for network in NETWORKS for file in network.files) / 1e6)


def models_folder() -> Path:
    """Where downloads go. Its contents can be copied to a computer with no network."""
    return Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_data_path("BodyScan", appauthor=False) / "models")


def networks_available(folder: Path | None = None) -> bool:
    return all(locate(network, folder) for network in NETWORKS)


def locate(network: HubNetwork, folder: Path | None = None) -> Path | None:
    """The folder that holds all of a network's files at their full size. No connection is opened.

    A chosen folder is the only place searched. Otherwise the hub's own cache also serves.
    """
    for root in [Path(folder)] if folder else [models_folder(), _hub_cache()]:
        snapshot = root / f"models--{network.repository.replace('/', '--')}" / "snapshots" / network.revision
        for place in (root / network.name, root / network.repository, snapshot):
            if all(_is_whole(place, file) for file in _files_in(place, network)):
                return place
    return None


def require(network: HubNetwork, folder: Path | None = None) -> Path:
    """As `locate`, and with every byte checked: damaged weights would give wrong masks without any sign."""
    place = locate(network, folder)
    if place is None:
        names = " and ".join(file.name for file in network.files)
        raise InputError(f"{Path(folder or models_folder()) / network.name} must hold the whole of {names}.")
    for file in _files_in(place, network):
        if not _is_intact(place / file.name, file):
            raise InputError(f"{place / file.name} is damaged: delete it, then download or copy it again.")
    return place


def download_networks(progress: Progress = silent, folder: Path | None = None) -> None:
    """Download the networks that outline people in photos, unless they are here already.

    A broken connection is tried again, and a download that failed or was cancelled goes on from where it stopped.

    Args:
        progress: Called with the share done and the step's name. It may raise `Cancelled`.
        folder: Where to put them, if not in this user's own folder.

    Raises:
        InputError: If the download fails or its checksum is wrong. No damaged file is kept.
    """
    from filelock import FileLock

    wanted = [
        (network, file, Path(folder or models_folder()) / network.name)
        for network in NETWORKS
        if not locate(network, folder)
        for file in network.files
    ]
    missing = [(network, file, place) for network, file, place in wanted if not _is_whole(place, file)]
    total, done = sum(file.size for _, file, _ in missing), 0
    for network, file, place in missing:
        try:
            place.mkdir(parents=True, exist_ok=True)
            # A batch's workers all arrive here together: one downloads and the others wait for it.
            with FileLock(place.parent / "download.lock"):
                if not _is_whole(place, file):
                    _download(network, file, place, part_of(progress, done / total, (done + file.size) / total))
        except OSError as error:
            raise unwritable(place / file.name, error) from error
        done += file.size


def folded_list(place: Path) -> Path:
    """The bundle has a network's graphs with the weights folded in, and lists those files here."""
    return place / f"folded-{_graphs_digest()}.json"


def _files_in(place: Path, network: HubNetwork) -> tuple[NetworkFile, ...]:
    try:
        return msgspec.json.decode(folded_list(place).read_bytes(), type=tuple[NetworkFile, ...])
    except (OSError, msgspec.DecodeError):
        return network.files


@cache
def _graphs_digest() -> str:
    """So that no release runs the graphs that another one folded."""
    graphs = (resource_path("models", name).read_bytes() for network in NETWORKS for name in network.graphs)
    return hashlib.sha256(b"".join(graphs)).hexdigest()[:8]


class _BrokenDownload(Exception):
    def __init__(self, cause: str, may_pass: bool = True) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


def _download(network: HubNetwork, file: NetworkFile, place: Path, progress: Progress) -> None:
    step, partial = f"Downloading {network.name}", place / f"{file.name}.part"
    with partial.open("ab") as stream:
        pauses = iter(_PAUSES_S)
        while stream.tell() < file.size:
            progress(stream.tell() / file.size, step)
            try:
                with closing(_fetch(network, file, stream.tell())) as chunks:
                    for chunk in chunks:
                        stream.write(chunk)
                        progress(min(1.0, stream.tell() / file.size), step)
                        pauses = iter(_PAUSES_S)
                        if stream.tell() > file.size:  # An endless answer must not fill the disk.
                            break
                break
            except _BrokenDownload as error:
                if not error.may_pass or (pause_s := next(pauses, None)) is None:
                    raise InputError(
                        f"{network.name} could not be downloaded ({error}): "
                        "check the connection and try again, or use a folder of models."
                    ) from error
                time.sleep(pause_s)
    if not _is_intact(partial, file):
        partial.unlink()
        raise InputError(f"The download of {network.name} arrived damaged or incomplete: try again.")
    partial.replace(place / file.name)


def _fetch(network: HubNetwork, file: NetworkFile, start: int) -> Generator[bytes, None, None]:
    """The file's bytes from `start` on."""
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.errors import OfflineModeIsEnabled

    url = hf_hub_url(network.repository, file.name, revision=network.revision)
    headers = {"Accept-Encoding": "identity", "Range": f"bytes={start}-"}
    try:
        with get_session().stream("GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_S) as response:
            status = response.status_code
            if response.is_success:
                # Some proxies ignore the range.
                unwanted = 0 if status == HTTPStatus.PARTIAL_CONTENT else start
                for chunk in response.iter_bytes(_CHUNK_BYTES):
                    if len(chunk) > unwanted:
                        yield chunk[unwanted:]
                    unwanted = max(0, unwanted - len(chunk))
                return
    except Exception as error:  # The hub's HTTP library, and so its error classes, differ between releases.
        raise _BrokenDownload(type(error).__name__, not isinstance(error, OfflineModeIsEnabled)) from error
    raise _BrokenDownload(f"HTTP {status}", response.is_server_error or status == HTTPStatus.TOO_MANY_REQUESTS)


def _hub_cache() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def _is_whole(place: Path, file: NetworkFile) -> bool:
    path = place / file.name
    return path.is_file() and path.stat().st_size == file.size


def _is_intact(path: Path, file: NetworkFile) -> bool:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256

"""The licences of all that the bundle carries, as one text."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution
from pathlib import Path

from installer.trimming import is_unused

_CHECKOUT = Path(__file__).parents[2]
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|copyright", re.IGNORECASE)
_PREFACE = """\
Third-party software in BodyScan

BodyScan itself is under the Apache License 2.0: see LICENSE.txt. So are the two optional outline models,
facebook/detr-resnet-50 and facebook/sam2.1-hiera-tiny, by Meta Platforms, Inc., which are converted here to ONNX and
in part rounded to 8 bits. The body models derive from Anny, by NAVER Corp., whose assets are CC0,
and from the mean bodies of GarmentCode, by Maria Korosteleva and others (MIT).

Qt, Qt for Python, FFmpeg, libheif, libde265 and python-bidi are used under the LGPL. They are separate libraries,
which you may replace. Their projects publish the source of the versions named here.
The icons are the Pictogrammers' Material Design Icons (Apache License 2.0). QtAwesome also holds Font Awesome and
Elusive Icons (SIL Open Font License), Phosphor (MIT), Remix Icon (Apache License 2.0) and Microsoft's Codicons
(CC BY 4.0).
"""

Entry = tuple[str, str]


def notices(packages: Iterable[Distribution], system_libraries: Iterable[Path]) -> str:
    fonts = sorted((_CHECKOUT / "resources/fonts").glob("LICENSE-*"))
    general = sorted(Path(__file__).with_name("texts").iterdir())
    entries = [
        _python(),
        *map(_package, packages),
        *((f"Font: {file.stem.removeprefix('LICENSE-')}", _text(file)) for file in fonts),
        ("GarmentCode", _text(_CHECKOUT / "resources/models/LICENSE-GarmentCode.txt")),
        *_system(system_libraries),
        *((file.stem, _text(file)) for file in general),
    ]
    return _PREFACE + "".join(f"\n\n{'=' * 80}\n{title}\n{'=' * 80}\n\n{text}" for title, text in entries)


def _python() -> Entry:
    folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    return f"Python {sys.version.split()[0]}", _text(Path(folder, "LICENSE.txt"))


def _package(package: Distribution) -> Entry:
    stated = package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or []
    classes = [line for line in package.metadata.get_all("Classifier") or () if line.startswith("License")]
    files = [
        file
        for file in package.files or ()
        if (_LICENCE_FILE.search(file.name) or "licenses" in file.parts)
        and file.suffix not in (".py", ".pyc", ".pyi")
        and not is_unused(file)
    ]
    texts = [f"--- {file.as_posix()}\n{_text(Path(file.locate()))}" for file in files]
    return f"{package.name} {package.version}", "\n\n".join([*(stated or classes), *texts])


def _system(libraries: Iterable[Path]) -> Iterator[Entry]:
    """The libraries taken from the Linux that builds, by its package's copyright file."""
    names = sorted({library.resolve().name for library in libraries})
    if not names:
        return
    yield "System libraries", "\n".join(names)
    if shutil.which("dpkg-query"):
        found = subprocess.run(["dpkg-query", "--search", *names], capture_output=True, text=True, check=False)
        for owner in sorted({line.partition(":")[0] for line in found.stdout.splitlines()}):
            if (file := Path("/usr/share/doc", owner, "copyright")).exists():
                yield owner, _text(file)


def _text(file: Path) -> str:
    return file.read_text("utf-8", errors="replace")

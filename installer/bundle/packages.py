"""The Python packages that the bundle carries.

Each goes in as pip installed it, less what `installer.trimming` names. Tracing imports would lose what the DICOM
decoders load by name. Only Qt is left to PyInstaller, which knows where its plugins must lie.
"""

import compileall
import py_compile
import shutil
from collections.abc import Iterable
from importlib.metadata import Distribution, distribution
from pathlib import Path, PurePath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from installer.trimming import is_unused

_QT = ("pyside6", "shiboken6")
_UNUSED = ("hf-xet",)
"""The models come by plain HTTP."""
_UNUSED_SUFFIXES = (".pyc", ".pth", ".a", ".lib", ".c", ".h", ".hpp", ".pxd", ".pyi", ".pyx")
# These read their own source, or are under the LGPL and must stay open to change.
_WITH_SOURCE = ("opencv-python-headless", "python-bidi", "torch")


def needed_by(requirements: Iterable[str]) -> list[Distribution]:
    """These installed packages and all that they need. An extra counts only where it is asked for."""
    found: dict[str, Distribution] = {}
    seen: set[tuple[str, str]] = set()
    waiting = [(text, "") for text in requirements]
    while waiting:
        text, extra = waiting.pop()
        requirement = Requirement(text)
        name = canonicalize_name(requirement.name)
        if name in _UNUSED or (requirement.marker and not requirement.marker.evaluate({"extra": extra})):
            continue
        for wanted in ("", *requirement.extras):
            if (name, wanted) not in seen:
                seen.add((name, wanted))
                found[name] = distribution(name)
                waiting += [(text, wanted) for text in found[name].requires or ()]
    return [found[name] for name in sorted(found)]


def is_qt(package: Distribution) -> bool:
    return canonicalize_name(package.name).startswith(_QT)


def is_carried(file: PurePath) -> bool:
    """Not scripts, headers, test suites, or records of where the package came from."""
    if file.parts[0] == ".." or file.name == "direct_url.json":
        return False
    return file.suffix not in _UNUSED_SUFFIXES and not is_unused(file)


def stage(package: Distribution, shelf: Path) -> Path:
    """A folder with the package and its bytecode."""
    folder = shelf / package.name
    shutil.rmtree(folder, ignore_errors=True)
    for file in filter(is_carried, package.files or ()):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file.locate(), folder / file)
    compile_bytecode(folder, keep_source=canonicalize_name(package.name) in _WITH_SOURCE)
    return folder


def compile_bytecode(folder: Path, keep_source: bool = True) -> None:
    """Bytecode that is not tied to the files' dates: installers change those, and a read-only copy cannot renew it."""
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(
        folder,
        quiet=2,
        force=True,
        legacy=not keep_source,
        stripdir=str(folder),
        invalidation_mode=unchecked,
        workers=0,
    )
    for file in () if keep_source else list(folder.rglob("*.pyc")):
        file.with_suffix(".py").unlink()

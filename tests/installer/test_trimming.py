import re
from importlib.metadata import distribution
from pathlib import Path, PurePosixPath

import pytest

from installer import trimming
from installer.environment import CHECKOUT

GPL_ALONE = re.compile(
    r"charts|datavisualization|graphs|httpserver|networkauth|quick3d|virtualkeyboard|timeline|compositor|lottie"
    r"|canvaspainter|designer|linguist|qmllint",
    re.IGNORECASE,
)


@pytest.fixture(scope="module")
def kept():
    files = [file for part in ("Essentials", "Addons") for file in distribution(f"PySide6_{part}").files]
    return [file for file in files if file.parts[0] == "PySide6" and not trimming.is_unused(file)]


def test_every_qt_module_in_the_source_is_kept():
    source = "".join(file.read_text("utf-8") for file in (CHECKOUT / "bodyscan_gui").rglob("*.py"))
    assert {"QtCore"} <= set(re.findall(r"PySide6\.(Qt\w+)", source)) <= set(trimming.QT_MODULES)


def test_what_is_kept_of_qt_has_what_it_links_to_and_nothing_under_the_gpl_alone(kept):
    assert [file for file in kept if GPL_ALONE.search(str(file))] == []
    binaries = [Path(file.locate()) for file in kept if re.search(r"\.(so|dll|pyd|dylib)", file.name)]
    linked = re.compile(rb"(?:libQt6\w+\.so\.6|Qt6\w+\.dll|libav\w+\.so\.\d+)(?=\0)")
    needed = {name.decode() for file in binaries for name in linked.findall(file.read_bytes())}
    assert len(binaries) > 30
    assert {name for name in needed if "Pdf" not in name} <= {file.name for file in binaries}


def test_the_codecs_that_are_kept_have_what_they_link_to():
    files = [file for file in distribution("imagecodecs").files if not trimming.is_unused(file)]
    binaries = [Path(file.locate()) for file in files if re.search(r"\.(so|pyd)", file.name)]
    linked = re.compile(rb"lib[\w+.-]+-[0-9a-f]{8}\.so[.\d]*(?=\0)")
    assert {"_imcd", "_jpeg8", "_jpegls", "_png", "_zstd"} <= {file.name.partition(".")[0] for file in binaries}
    assert {name.decode() for file in binaries for name in linked.findall(file.read_bytes())} <= {
        file.name for file in binaries
    }


@pytest.mark.parametrize(
    ("path", "is_unused"),
    [
        ("PySide6/Qt6Charts.dll", True),
        ("PySide6/Qt6Multimedia.dll", False),
        ("PySide6/QtWebEngineProcess.exe", True),
        ("PySide6/plugins/platforms/qwindows.dll", False),
        ("PySide6/msvcp140_2.dll", False),
        ("PySide6/Qt/lib/QtWebEngineCore.framework/Versions/A/QtWebEngineCore", True),
        ("PySide6/Qt/lib/QtCore.framework/Versions/A/QtCore", False),
        ("PySide6/Qt/lib/libavcodec.63.dylib", False),
        ("PySide6/Qt/translations/qtbase_es.qm", False),
        ("PySide6/Designer.app/Contents/Info.plist", True),
    ],
)
def test_each_systems_layout_of_qt(path, is_unused):
    assert trimming.is_unused(PurePosixPath(path)) == is_unused


def test_the_samples_that_pydicom_would_download_on_import_are_kept():
    samples = [file for file in distribution("pydicom").files if "test_files" in file.parts]
    assert samples
    assert not any(map(trimming.is_unused, samples))


def test_trimming_leaves_no_empty_package(tmp_path):
    for name in ("scipy/__init__.py", "scipy/linalg/tests/data/a.npy"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    trimming.trim(tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["scipy", "__init__.py"]

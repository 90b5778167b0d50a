"""The bundle's parts. Building it takes minutes, and ends with `bodyscan doctor`."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name
from PIL import Image

from installer.bundle import contents, launcher, licences, packages, product, symbols
from installer.bundle.__main__ import PROJECT
from installer.environment import LOCK


@pytest.fixture(scope="module")
def needed():
    return {package.name.lower(): package for package in packages.needed_by(PROJECT["dependencies"])}


def test_the_lock_pins_all_that_the_product_needs_and_no_cuda(needed):
    pinned = set(re.findall(r"(?m)^([\w-]+)==", LOCK.read_text()))
    assert set(map(canonicalize_name, needed)) <= pinned, "Run python -m installer.lock"
    assert not [name for name in pinned if re.search("nvidia|cuda", name)]


def test_what_the_product_needs_goes_in_and_no_extra(needed):
    assert {"onnxruntime", "imagecodecs", "pydicom", "llvmlite", "pyside6"} <= set(needed)
    assert not {"torch", "pillow_heif", "smplx", "pymeshlab", "anny", "pytest", "distributed"} & set(needed)


@pytest.mark.skipif(sys.platform != "linux", reason="strips Linux's libraries")
def test_stripped_libraries_are_smaller_and_still_load(tmp_path):
    with_symbols = [file for file in distribution("kiwisolver").files if file.suffix == ".so"]
    patched = [file for file in distribution("numpy").files if file.parts[0] == "numpy.libs"]
    copies = [Path(shutil.copy(file.locate(), tmp_path)) for file in with_symbols + patched]
    before = copies[0].stat().st_size
    symbols.strip_libraries(tmp_path)
    assert copies[0].stat().st_size < before / 2
    subprocess.run([sys.executable, "-c", "import ctypes, sys; [*map(ctypes.CDLL, sys.argv[1:])]", *copies], check=True)


def test_gpl_parts_of_qt_and_python_and_the_drivers_libraries_stay_out():
    assert not any(map(contents.is_wanted, ["PySide6/Qt/lib/libQt6VirtualKeyboard.so.6", "libstdc++.so.6"]))
    assert all(map(contents.is_wanted, ["PySide6/Qt/plugins/platforms/libqxcb.so", "libxcb-cursor.so.0"]))
    modules = set(contents.standard_library())
    assert {"sqlite3", "xml.etree.ElementTree", "logging.handlers"} <= modules
    assert "readline" not in modules


def test_the_notices_hold_each_package_and_its_licence(needed):
    text = licences.notices(needed.values(), [])
    assert all(f"\n{package.name} {package.version}\n" in text for package in needed.values())
    for words in ("NumPy Developers", "SIL OPEN FONT LICENSE", "GNU LESSER GENERAL PUBLIC LICENSE", "PYTHON SOFTWARE"):
        assert words in text


def test_a_staged_package_imports_from_bytecode_alone(tmp_path):
    folder = packages.stage(distribution("platformdirs"), tmp_path)
    assert not list(folder.rglob("*.py"))
    subprocess.run([sys.executable, "-S", "-c", "from platformdirs import user_data_path"], cwd=folder, check=True)


def test_the_icon_comes_in_each_systems_format(tmp_path):
    product.write_icons(tmp_path)
    for suffix in ("png", "ico", "icns"):
        with Image.open(tmp_path / f"bodyscan.{suffix}") as icon:
            assert icon.width >= 256
            assert len(icon.convert("RGBA").getcolors(1 << 20)) > 2


def test_the_launcher_serves_workers_and_users(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [])
    launcher.run(["-B", "-c", "import sys; print(sys.argv)", "7"])
    launcher.run(["-m", "calendar", "2024", "2"])
    assert capsys.readouterr().out.split()[:4] == ["['-c',", "'7']", "February", "2024"]
    with pytest.raises(SystemExit, match="2"):
        launcher.run(["analyze", "-c", "print()"])


KERNEL = """
from numba import njit

@njit(cache=True)
def double(x):
    return 2 * x
"""


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's cache folder")
@pytest.mark.parametrize("cache", ["cache", "shapes/twice.py/no folder"])
def test_shipped_kernels_serve_a_moved_bundle_which_is_never_written(tmp_path, cache):
    (tmp_path / "built" / "shapes").mkdir(parents=True)
    (tmp_path / "built" / "shapes" / "twice.py").write_text(KERNEL)
    shutil.copy(product.HERE / "kernels.py", tmp_path / "built" / "bodyscan_kernels.py")

    def compiled(folder, value):
        script = f"from shapes.twice import double; double({value}); print(len(double.stats.cache_misses))"
        environment = os.environ | launcher.KERNEL_SETTINGS | {"XDG_CACHE_HOME": str(folder / cache)}
        return int(subprocess.check_output([sys.executable, "-B", "-c", script], cwd=folder, env=environment))

    def shipped():
        return {file: file.read_bytes() for file in (moved / "bodyscan_kernels.cache").glob("*/*")}

    assert compiled(tmp_path / "built", 1) == 1
    moved = shutil.copytree(tmp_path / "built", tmp_path / "moved", copy_function=shutil.copyfile)
    before = shipped()
    assert (compiled(moved, 1), compiled(moved, 1.5)) == (0, 1)
    assert shipped() == before


@pytest.mark.skipif(sys.platform != "linux", reason="a Linux desktop's menu")
def test_the_menu_entry_comes_and_goes(tmp_path):
    folder = tmp_path / "Мои $programs"
    folder.mkdir()
    for file in (product.ICON, product.HERE / "add-to-menu"):
        shutil.copy(file, folder)
    environment = os.environ | {"XDG_DATA_HOME": str(tmp_path / "share")}
    subprocess.run([folder / "add-to-menu"], env=environment, check=True)
    entry = (tmp_path / "share/applications/bodyscan.desktop").read_text("utf-8").splitlines()
    assert rf'Exec="{tmp_path}/Мои \\$programs/bodyscan"' in entry
    assert (tmp_path / "share/icons/hicolor/scalable/apps/bodyscan.svg").read_bytes() == product.ICON.read_bytes()
    subprocess.run([folder / "add-to-menu", "--remove"], env=environment, check=True)
    assert not any(map(Path.is_file, (tmp_path / "share").rglob("*")))

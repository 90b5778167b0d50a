"""BodyScan's own part of the bundle: its code, its compiled kernels and its icon."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from installer.bundle.launcher import KERNEL_SETTINGS
from installer.bundle.packages import compile_bytecode

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]
ICON = CHECKOUT / "resources/icons/bodyscan.svg"


def stage_product(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    install = ["pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--no-compile", "--target"]
    # What setuptools left from an earlier build would bring deleted modules back.
    shutil.rmtree(CHECKOUT / "build/lib", ignore_errors=True)
    subprocess.run([sys.executable, "-m", *install, folder, CHECKOUT], check=True)
    # These two hold paths of the computer that builds.
    shutil.rmtree(folder / "bin")
    next(folder.glob("*.dist-info/direct_url.json")).unlink()
    shutil.copy(HERE / "kernels.py", folder / "bodyscan_kernels.py")
    compile_bytecode(folder)
    compile_kernels(folder)


def compile_kernels(folder: Path) -> None:
    """The demo calls every one of them."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "bodyscan_gui", "demo", "--out", out]
        subprocess.run(command, cwd=folder, env=os.environ | KERNEL_SETTINGS, stdout=subprocess.DEVNULL, check=True)


def write_icons(folder: Path) -> None:
    """bodyscan.png, and from it the formats of Windows and macOS."""
    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(1024, 1024))
    reader.read().save(str(folder / "bodyscan.png"))
    with Image.open(folder / "bodyscan.png") as picture:
        for suffix in ("ico", "icns"):
            picture.save(folder / f"bodyscan.{suffix}")

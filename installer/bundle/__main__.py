"""Build the desktop bundle for this computer's system, and check it with `bodyscan doctor`."""

import argparse
import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from bodyscan_gui.errors import InputError
from bodyscan_gui.segmentation.weights import download_networks
from installer.bundle import packages
from installer.bundle.networks import stage_networks
from installer.bundle.product import CHECKOUT, HERE, ICON, stage_product, write_icons
from installer.bundle.symbols import strip_libraries

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]


def stage(work: Path, with_models: bool, with_training: bool) -> None:
    requirements = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["training"] * with_training
    folders = {}
    if with_models:
        download_networks()
        stage_networks(work / "models")
        folders[str(work / "models")] = "models"
    for package in packages.needed_by(requirements):
        if not packages.is_qt(package):
            folders[str(packages.stage(package, work / "shelf"))] = "packages"
    stage_product(work / "product")
    folders[str(work / "product")] = "packages"
    write_icons(work)
    staged = {"folders": folders, "requirements": requirements, "version": PROJECT["version"]}
    (work / "staged.json").write_text(json.dumps(staged))


def freeze(work: Path, out: Path) -> Path:
    """Return the bundle's console program."""
    places = ["--workpath", work, "--distpath", out]
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", *places, HERE / "bodyscan.spec", "--", work]
    subprocess.run(list(map(str, command)), cwd=CHECKOUT, check=True)
    if sys.platform == "darwin":
        return out / "BodyScan.app/Contents/MacOS/bodyscan"
    for name in ("LICENSE.txt", "THIRD-PARTY-LICENCES.txt"):
        (out / "BodyScan/_internal" / name).replace(out / "BodyScan" / name)
    if sys.platform == "linux":
        strip_libraries(out / "BodyScan")
        for file in (ICON, HERE / "add-to-menu"):
            shutil.copy(file, out / "BodyScan")
    return out / "BodyScan/bodyscan"


def pack(work: Path, out: Path) -> None:
    """One file to hand over, made by the system's own tool."""
    name = f"BodyScan-{PROJECT['version']}"
    commands = {
        "linux": ["tar", "--create", "--gzip", "--owner=0", "--group=0", f"--file={name}.tar.gz", "BodyScan"],
        "win32": ["iscc", f"/DVersion={PROJECT['version']}", f"/DOut={out}", f"/DWork={work}", f"{HERE}/bodyscan.iss"],
        "darwin": ["hdiutil", "create", "-ov", "-volname", "BodyScan", "-srcfolder", "BodyScan.app", f"{name}.dmg"],
    }
    subprocess.run(commands[sys.platform], cwd=out, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m installer.bundle", description=__doc__)
    parser.add_argument("--out", type=Path, default=CHECKOUT / "dist", metavar="DIR", help="dist/ by default")
    parser.add_argument("--with-models", action="store_true", help="include the outline models")
    parser.add_argument("--with-training", action="store_true", help="include PyTorch, to train networks")
    options = parser.parse_args()
    out = options.out.resolve()
    work = out / "work"
    try:
        stage(work, options.with_models, options.with_training)
        program = freeze(work, out)
        subprocess.run([program, "doctor", "--data-dir", work / "records"], cwd=out, check=True)
        pack(work, out)
    except (InputError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"The bundle is not finished. {error}")


if __name__ == "__main__":
    main()

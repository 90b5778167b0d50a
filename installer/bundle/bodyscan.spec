# PyInstaller's spec for Linux, Windows and macOS. `python -m installer.bundle` stages what it needs, then runs it.
import json
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE

from installer.bundle import contents, licences, packages
from installer.bundle.product import CHECKOUT, HERE
from installer.trimming import QT_MODULES

work = Path(sys.argv[1])
staged = json.loads((work / "staged.json").read_text())
files = {
    str(Path(place, file.relative_to(folder))): str(file)
    for folder, place in staged["folders"].items()
    for file in Path(folder).rglob("*")
    if file.is_file()
}
carried = {Path(name).parts[1].partition(".")[0] for name in files if Path(name).parts[0] == "packages"}

analysis = Analysis(
    [str(HERE / "launcher.py")],
    hiddenimports=[*contents.standard_library(), *(f"PySide6.{name}" for name in QT_MODULES)],
    excludes=[*contents.UNWANTED_MODULES, *(name for name in carried if name.isidentifier())],
)
gathered = [entry for entry in (*analysis.binaries, *analysis.datas) if contents.is_wanted(entry[0])]

from_system = [Path(source) for _, source, kind in gathered if kind == "BINARY" and source.startswith(("/lib", "/usr"))]
credited = [*packages.needed_by(staged["requirements"]), packages.distribution("pyinstaller")]
(work / "THIRD-PARTY-LICENCES.txt").write_text(licences.notices(credited, from_system), "utf-8")
files["THIRD-PARTY-LICENCES.txt"] = str(work / "THIRD-PARTY-LICENCES.txt")
files["LICENSE.txt"] = str(CHECKOUT / "LICENSE")

library = PYZ(analysis.pure)
icon = {"win32": str(work / "bodyscan.ico"), "darwin": str(work / "bodyscan.icns")}.get(sys.platform)
# Elsewhere than on Linux, a program either has a console or has none. The one that an icon opens comes first.
consoles = {"bodyscan": True} if sys.platform == "linux" else {"bodyscan-window": False, "bodyscan": True}
programs = [
    EXE(library, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, gathered, [(name, source, "DATA") for name, source in files.items()], name="BodyScan")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="BodyScan.app",
        icon=icon,
        version=staged["version"],
        bundle_identifier="org.bodyscan.workstation",
        info_plist={
            "CFBundleExecutable": "bodyscan-window",
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            "NSCameraUsageDescription": "BodyScan can take the patient's photos. They stay on this computer.",
        },
    )

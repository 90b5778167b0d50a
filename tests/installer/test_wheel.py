import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def files_under(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_a_wheel_holds_all_code_and_resources_but_no_recipe(tmp_path):
    source = tmp_path / "source"
    for folder in ("bodyscan_gui", "resources"):
        shutil.copytree(CHECKOUT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, source)
    expected = {f"bodyscan_gui/{name}" for name in files_under(source / "bodyscan_gui")} | {
        f"bodyscan_resources/{name}" for name in files_under(source / "resources") if not name.startswith("recipes/")
    }

    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True)

    (wheel,) = (source / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected

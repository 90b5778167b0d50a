"""What the bundle's programs run first."""

import os
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path

KERNEL_SETTINGS = {"NUMBA_CACHE_LOCATOR_CLASSES": "bodyscan_kernels.Locator", "NUMBA_CPU_NAME": "generic"}
"""The kernels are compiled with the bundle, for any processor of its architecture."""


def prepare(contents: Path) -> None:
    sys.path.append(str(contents / "packages"))
    # The packages are ordinary files, so none should take its path for frozen programs: joblib's does not work.
    vars(sys)["frozen"] = False
    os.environ.update(KERNEL_SETTINGS)
    if (contents / "models").exists():
        os.environ.setdefault("BODYSCAN_MODELS", str(contents / "models"))
    # A PDF viewer that BodyScan starts must load the system's libraries. Workers set the bundle's path up anew.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
    if sys.platform == "linux":
        os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG", "")


def ensure_streams() -> None:
    """A Windows program with no console has none, and a worker may close its own. Libraries write all the same."""
    for name in ("stdout", "stderr", "__stdout__", "__stderr__"):
        if getattr(sys, name) is None or getattr(sys, name).closed:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115


def run(arguments: Sequence[str]) -> None:
    """Run BodyScan, or stand in for `python -c` and `python -m`: that is how worker processes start."""
    for place, argument in enumerate(arguments[:-1]):
        if argument in ("-c", "-m"):
            target, *rest = arguments[place + 1 :]
            sys.argv = [argument, *rest]
            if argument == "-c":
                exec(target, {"__name__": "__main__"})
            else:
                runpy.run_module(target, run_name="__main__", alter_sys=True)
            return
        if argument.startswith("--") or not argument.startswith("-"):
            break
    from bodyscan_gui.cli import main

    sys.exit(main(arguments))


if __name__ == "__main__":
    prepare(Path(vars(sys)["_MEIPASS"]))
    ensure_streams()
    try:
        run(sys.argv[1:])
    finally:
        ensure_streams()

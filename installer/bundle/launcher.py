"""What the bundle's programs run first."""

import os
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path


def prepare(contents: Path) -> None:
    sys.path.append(str(contents / "packages"))
    # The packages are ordinary files, so none should take its path for frozen programs: joblib's does not work.
    vars(sys)["frozen"] = False
    os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = "bodyscan_kernels.Locator"
    os.environ["NUMBA_CPU_NAME"] = "generic"
    if (contents / "models").exists():
        os.environ.setdefault("BODYSCAN_MODELS", str(contents / "models"))
    # A Windows program with no console has no streams, and libraries write to them all the same.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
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
    run(sys.argv[1:])

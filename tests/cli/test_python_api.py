import doctest
import re
import subprocess
import sys
from pathlib import Path

import bodyscan_gui

PAGE = Path(__file__).parents[2] / "docs" / "python-api.md"


def test_the_examples_in_the_manual_run(desk):
    outcome = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 10
    assert outcome.failed == 0


def test_every_public_name_exists_and_is_in_the_manual():
    documented = set(re.findall(r"`(\w+)", PAGE.read_text(encoding="utf-8")))
    assert {name for name in bodyscan_gui.__all__ if getattr(bodyscan_gui, name)} - documented == set()


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys; from bodyscan_gui import Patient; print({'numpy', 'pandas', 'torch'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "set()"

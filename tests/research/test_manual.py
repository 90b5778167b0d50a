import doctest
import re
import shlex
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "research.md"


def test_the_worked_example_runs(bodyscan):
    (block,) = re.findall(r"```sh\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    for line in block.splitlines():
        outcome = bodyscan("", *shlex.split(line)[1:])
        assert (outcome.code, outcome.err) == (0, "")
    assert "ours (linear" in Path("visit/result.json").read_text()
    outcome = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert (outcome.attempted > 10, outcome.failed) == (True, 0)

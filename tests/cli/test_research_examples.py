"""The worked examples of the manual, as they are printed."""

import doctest
import json
import re
import shlex
from pathlib import Path

import pypdfium2
import pytest

from tests.picture_networks import write_weights

DOCS = Path(__file__).parents[2] / "docs"


def run_example(bodyscan, page, **replacements):
    text = (DOCS / page).read_text(encoding="utf-8")
    for old, new in replacements.values():
        assert old in text
        text = text.replace(old, new)
    (block,) = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    for line in filter(None, block.replace("\\\n", " ").splitlines()):
        if script := re.fullmatch('python -c "(.*)"', line):
            exec(script[1], {})
        else:
            outcome = bodyscan("", *shlex.split(line)[1:])
            assert outcome.code == 0, outcome.err
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page, None, 0))
    assert outcome.attempted
    assert not outcome.failed
    return json.loads(Path("visit/result.json").read_text()), report_text("visit")


def report_text(folder):
    with pypdfium2.PdfDocument(f"{folder}/report.pdf") as pdf:
        return " ".join(" ".join(page.get_textpage().get_text_range() for page in pdf).split())


def test_research(bodyscan):
    assert run_example(bodyscan, "research.md")[0]["trained_model"].startswith("ours (linear")


def test_scans(bodyscan):
    result, report = run_example(bodyscan, "scans.md", few=("count=12", "count=3"))
    assert result["model_version"].startswith("space-")
    assert "a shape space from scans" in report
    assert "A 3D surface scan" in report_text("scanned")
    bodyscan("register heads --template head --leave-out ears --out x").assert_refused("left_ear=40")
    bodyscan("register heads --template head --leave-out ears=40 --out x").assert_refused("no landmark ears")
    bodyscan("register heads --template head --unit ft --out x").assert_refused("unit is one of")


def test_smpl(bodyscan):
    result, report = run_example(bodyscan, "smpl.md")
    assert len(result["betas"]) == 10
    assert "The body model is SMPL" in report


def test_picture_bmi(bodyscan, monkeypatch):
    write_weights("shallow.safetensors")
    monkeypatch.setattr("bodyscan_gui.research.picture_bmi.network._download", lambda: Path("shallow.safetensors"))
    result, report = run_example(bodyscan, "picture-bmi.md")
    assert result["values"]["bmi_from_picture"]["value"] == pytest.approx(result["values"]["bmi"]["value"], rel=0.2)
    assert "BMI, second opinion" in report

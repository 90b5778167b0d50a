import os
import shutil

import pytest

from bodyscan_gui.doctor import computer, engine
from bodyscan_gui.doctor.decoders import check_decoders
from bodyscan_gui.doctor.findings import outcome_of
from bodyscan_gui.records.store import Records
from bodyscan_gui.report import shaping
from bodyscan_gui.support.resources import resource_path


def test_a_sound_copy_passes_and_a_bad_data_folder_fails_alone(bodyscan, desk):
    outcome = bodyscan("doctor --data-dir notes.png/records")
    outcome.assert_refused("These checks failed: Data folder.")
    verdicts = {line[9:23].strip(): line.split()[0] for line in outcome.out.splitlines()}
    assert verdicts.pop("Window") in (("ok", "limited") if os.environ.get("DISPLAY") else ("limited",))
    sound = dict.fromkeys(("Models", "Fonts", "Decoders", "Demo", "Workers"), "ok")
    assert verdicts == sound | {"Data folder": "failed", "Outline models": "limited"}


def test_the_data_folder_is_not_made_and_damage_is_found(tmp_path):
    assert computer.check_data_folder(tmp_path / "new").status != "failed"
    assert not list(tmp_path.iterdir())
    path = Records(tmp_path).database.path
    assert computer.check_data_folder(tmp_path).status != "failed"
    path.write_bytes(path.read_bytes()[:-4096] + b"\xff" * 4096)
    finding = outcome_of(lambda: computer.check_data_folder(tmp_path))
    assert (finding.status, "damaged" in finding.text) == ("failed", True)


def test_a_missing_dicom_decoder_is_named(monkeypatch):
    monkeypatch.setattr("imagecodecs.jpegls_decode", None)
    finding = check_decoders()
    assert (finding.status, finding.text.split(".")[0]) == ("failed", "These cannot be read: DICOM JPEG-LS")


def test_a_damaged_font_is_named(monkeypatch, tmp_path):
    shutil.copytree(resource_path("fonts"), tmp_path / "fonts")
    (tmp_path / "fonts" / "NotoSansThai-Regular.ttf").write_bytes(b"cut short")
    monkeypatch.setattr(shaping, "resource_path", tmp_path.joinpath)
    monkeypatch.setattr(shaping, "load_font", shaping.load_font.__wrapped__)
    finding = engine.check_fonts()
    assert (finding.status, "NotoSansThai" in finding.text) == ("failed", True)


@pytest.mark.parametrize(
    ("module", "source", "cause"),
    [("qtawesome", "import its_fonts", "its_fonts"), ("qtawesome", "import os; os._exit(134)", "134")],
    ids=["a module is missing", "the process dies"],
)
def test_a_window_that_cannot_work_is_found(monkeypatch, tmp_path, module, source, cause):
    (tmp_path / module).mkdir()
    (tmp_path / module / "__init__.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    finding = computer.check_window()
    assert (finding.status, cause in finding.text) == ("failed", True)

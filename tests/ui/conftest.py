import threading
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from PIL import Image
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication

from bodyscan_gui.records.store import Records
from bodyscan_gui.synthetic.demo import demo_visit
from bodyscan_gui.ui.app import open_window
from tests.ui.nurse import PASSWORD, STAFF, Nurse, open_signed_in, protect

QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)


@pytest.fixture(autouse=True)
def no_leaked_threads():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo patient's photos and masks as files."""
    folder = tmp_path_factory.mktemp("Фото пациента")
    patient, views = demo_visit()
    files = SimpleNamespace(patient=patient, views=views, photos=[], masks=[])
    for view in views:
        for pixels, paths, name in ((view.photo, files.photos, "photo"), (view.mask, files.masks, "mask")):
            paths.append(folder / f"{name} {len(paths) + 1}.png")
            Image.fromarray(pixels).save(paths[-1])
    return files


@pytest.fixture
def start(qapp, qtbot, tmp_path, monkeypatch, caplog, cheap_passwords):
    """Opens a window on a computer without the networks. Windows of one test share their settings and records."""
    monkeypatch.setenv("BODYSCAN_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    windows = []

    def start(folder="records", signs_in=True, **options):
        places = tmp_path / "settings", tmp_path / folder
        nurse = open_signed_in(*places, **options) if signs_in else Nurse(open_window(qapp, *places))
        windows.append(nurse.window)
        return nurse

    yield start
    for window in windows:
        window.work.visit.clear()
        window.work.filing.abandon()
        window.close()
        window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [record.getMessage() for record in caplog.get_records("call") if record.name == "bodyscan"]


@pytest.fixture
def records(tmp_path, cheap_passwords):
    """Those that the test's windows open."""
    return Records(protect(tmp_path / "records"), STAFF, password=PASSWORD, upkeep=False)


@pytest.fixture
def nurse(start):
    return start()


@pytest.fixture
def patient_fitted(nurse, demo):
    """The demo patient's masks, as a real visit."""
    nurse.enter("female", "Maria Garcia Lopez", "2027-00412", age_y=41, height_cm=166, weight_kg=68)
    nurse.drop(*demo.masks)
    nurse.wait_for_result()
    return nurse


@pytest.fixture
def fitted(nurse):
    """The demo patient, fitted."""
    nurse.work.load_demo()
    nurse.wait_for_result()
    return nurse

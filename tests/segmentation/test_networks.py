"""The path through DETR and SAM. Tests that need the published weights run where those are on the computer."""

import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.photos import photo_from_pixels
from bodyscan_gui.segmentation.boxes import Box
from bodyscan_gui.segmentation.networks import Person, PersonDetector, SamSegmenter
from bodyscan_gui.segmentation.segmenter import Segmenter, choose_patient
from bodyscan_gui.segmentation.weights import NETWORKS, networks_available, require
from bodyscan_gui.synthetic.demo import demo_visit
from installer.bundle.networks import stage_networks
from tests.segmentation.scenes import clutter, iou, wall

PATIENT = Person(Box(300, 100, 700, 1100), 0.99)
needs_weights = pytest.mark.skipif(not networks_available(), reason="the networks have not been downloaded")


@pytest.mark.parametrize(
    ("other", "codes"),
    [
        (Person(Box(760, 80, 1000, 1120), 0.99), ["second_person"]),
        (Person(Box(600, 300, 800, 600), 0.9), ["second_person"]),
        (Person(Box(20, 100, 120, 300), 0.95), []),
        (Person(Box(310, 110, 700, 1090), 0.8), []),
    ],
    ids=["a nurse at the side", "somebody behind", "a poster", "the patient found twice"],
)
def test_the_patient_is_chosen_among_others(other, codes):
    patient, messages = choose_patient([other, PATIENT], frame_width_px=1000)
    assert patient == PATIENT
    assert [message.code for message in messages] == codes


def test_an_unsure_detection_is_a_doubt():
    assert choose_patient([Person(PATIENT.box, 0.7)], 1000)[1][0].code == "person_unclear"


class OnePersonAndAChair:
    def run(self, names, inputs):
        return np.array([0.99, 0.01]), np.array([[0.5, 0.6, 0.25, 0.9], [0.1, 0.8, 0.2, 0.2]])


class FillsItsBox:
    def run(self, names, inputs):
        if "pixels" in inputs:
            return names
        left, top, right, bottom = np.rint(inputs["points"].ravel() * 256).astype(int)
        odds = -np.ones((4, 256, 256), np.float32)
        odds[0, top:bottom, left:right] = 1
        return odds, np.ones(4)


def test_boxes_pass_between_the_photo_and_the_networks_coordinates():
    (person,) = PersonDetector(OnePersonAndAChair()).find_people(wall((800, 600)), least_confidence=0.5)
    assert person.box == (225, 120, 375, 800)
    embedding = SamSegmenter(FillsItsBox(), FillsItsBox()).embed(wall((800, 600)), person.box)
    mask = np.zeros((800, 600), bool)
    mask[embedding.crop.window] = embedding.cut(box=person.box)[0][0] > 0
    assert Box.around(mask) == pytest.approx(person.box, abs=2)


def test_a_folder_without_the_networks_is_named(tmp_path):
    with pytest.raises(InputError, match=r"detr-resnet-50 must hold"):
        Segmenter(use_networks=True, folder=tmp_path).segment(photo_from_pixels(wall()), None)


@pytest.fixture(scope="module")
def segmenter():
    def refuse(*_):
        pytest.fail("A connection was opened.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", refuse)
        patch.setattr(socket, "getaddrinfo", refuse)
        yield Segmenter(use_networks=True)


@needs_weights
def test_a_patient_is_cut_from_clutter_and_mended_by_clicks_with_no_connection(segmenter):
    view = demo_visit()[1][0]
    pixels = np.where(view.mask[..., None], view.photo, clutter(view.mask.shape))
    found = segmenter.segment(photo_from_pixels(pixels), None)
    assert found.view.kind == "front"
    assert iou(found.view.mask, view.mask) > 0.97

    body = Box.around(view.mask)
    shin = body.bottom - body.height // 6
    one_legged = found.view.mask.copy()
    one_legged[shin - 80 :, : (body.left + body.right) // 2] = False
    x = np.flatnonzero(view.mask[shin])[20]
    assert iou(one_legged, view.mask) < 0.94
    assert iou(found.click(one_legged, x, shin, add=True), view.mask) > 0.965


@needs_weights
def test_the_bundles_folded_networks_cut_the_same_mask_and_are_checked_too(segmenter, tmp_path):
    stage_networks(tmp_path)
    assert sum(file.stat().st_size for file in tmp_path.glob("*/*")) < 180e6
    photo = photo_from_pixels(demo_visit()[1][0].photo)
    published, folded = (each.segment(photo, "front").view.mask for each in (segmenter, Segmenter(True, tmp_path)))
    assert np.array_equal(folded, published)
    with (tmp_path / NETWORKS[0].name / "detr.onnx").open("r+b") as graph:
        graph.write(b"damage")
    with pytest.raises(InputError, match=r"detr\.onnx is damaged"):
        require(NETWORKS[0], tmp_path)


@needs_weights
def test_an_empty_room_is_refused(segmenter):
    with pytest.raises(InputError, match="Nobody"):
        segmenter.segment(photo_from_pixels(wall()), None)


@needs_weights
@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_linked_weights_serve_in_a_process_without_torch_or_telemetry(tmp_path):
    home, models = tmp_path / "home", tmp_path / "modèles"
    home.mkdir()
    for network in NETWORKS:
        (models / network.name).mkdir(parents=True)
        for file in network.files:
            (models / network.name / file.name).symlink_to(require(network) / file.name)
    script = (
        "import sys; from bodyscan_gui.segmentation.segmenter import Segmenter;"
        "Segmenter(True, sys.argv[1]).warm_up(); assert 'torch' not in sys.modules"
    )
    folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(home))
    environment = os.environ | folders | {"ORT_DISABLE_TELEMETRY": "0"}
    subprocess.run([sys.executable, "-c", script, models], env=environment, check=True)
    assert list(home.iterdir()) == []  # The telemetry would keep its identifier here.

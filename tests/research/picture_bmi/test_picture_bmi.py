import json
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pandas as pd
import pytest
import torch
from PIL import Image

from bodyscan_gui import InputError, Patient, Status, View, analyze, demo_visit
from bodyscan_gui.research.picture_bmi import export
from bodyscan_gui.research.picture_bmi.cohort import split_by_person
from bodyscan_gui.research.picture_bmi.framing import Crop, Framing
from bodyscan_gui.research.picture_bmi.model import PictureBmi
from bodyscan_gui.research.picture_bmi.network import BmiNetwork
from bodyscan_gui.research.picture_bmi.train import train_picture_bmi
from bodyscan_gui.research.picture_bmi.tuning import Strategy, fine_tune
from tests.known_bodies import KnownBody
from tests.picture_networks import write_cohort

WOMAN = Patient("female", 166, 75, 40)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    manifest, weights = write_cohort(folder)
    Image.fromarray(np.pad(np.array(Image.open(folder / "001-0.png")), 500)).save(folder / "001-0.png")
    (folder / "002-0.png").unlink()
    train_picture_bmi(manifest, folder / "ours.safetensors", strategy="head", size_px=96, weights=weights)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return PictureBmi.load(folder / "ours.safetensors")


def test_the_network_has_densenet_201s_published_size_and_three_excitations():
    sizes = {name: value.numel() for name, value in BmiNetwork().features.named_parameters()}
    with_imagenet_classifier = sum(size for name, size in sizes.items() if "excitation" not in name) + 1921 * 1000
    assert with_imagenet_classifier == 20_013_928
    assert [sizes[f"excitation{number}.excite.bias"] for number in (1, 2, 3)] == [128, 256, 896]


def test_the_split_is_by_person_and_in_the_papers_shares():
    subjects = np.repeat(np.arange(300), np.random.default_rng(0).integers(1, 8, 300)).astype(str)
    parts = pd.Series(split_by_person(subjects, 0))
    assert parts.groupby(subjects).nunique().max() == 1
    assert parts.value_counts(normalize=True).tolist() == pytest.approx([0.7, 0.15, 0.15], abs=0.01)
    assert parts.tolist() != split_by_person(subjects, 1)


def test_training_learns_and_accounts_for_every_row(folder, model):
    rows = pd.read_csv(folder / "ours.rows.csv", dtype={"subject": str}, index_col="id")
    assert rows[rows.part == "left out"].index.tolist() == ["001-0", "002-0"]
    assert rows.cause["001-0"] == "the person is too small"
    test = rows[rows.part == "test"]
    assert model.training.mape_pct == pytest.approx(100 * (test.bmi_from_picture / test.bmi - 1).abs().mean(), abs=0.01)
    assert model.training.mape_pct < 0.5 * 100 * (rows.bmi.median() / test.bmi - 1).abs().mean()
    view = View("front", np.array(Image.open(folder / f"{test.index[0]}.png")))
    assert model.estimate(view).value == pytest.approx(test.bmi_from_picture.iloc[0], abs=0.01)


@pytest.mark.parametrize(
    ("strategy", "learning"),
    [("head", set()), ("last-block", {"denseblock4", "excitation3"}), ("all", {"conv0", "denseblock4", "excitation3"})],
)
def test_each_strategy_changes_its_own_layers(monkeypatch, strategy, learning):
    errors = iter(range(100, 0, -1))  # As if each epoch were better than the last, so that it is kept.
    monkeypatch.setattr("bodyscan_gui.research.picture_bmi.tuning._error_pct", lambda *_: next(errors))
    network, rng = BmiNetwork((1, 1, 1, 1)), np.random.default_rng(0)
    before = {name: value.clone() for name, value in network.state_dict().items()}
    pictures, is_training = rng.integers(256, size=(40, 64, 32, 3), dtype=np.uint8), np.arange(40) < 30
    fine_tune(network, pictures, rng.uniform(20, 30, 40), (is_training, ~is_training), Strategy(strategy), 2, print)
    changed = {
        name.split(".")[1] for name, value in network.state_dict().items() if not torch.equal(value, before[name])
    }
    assert changed & {"conv0", "denseblock4", "excitation3"} == learning
    assert "bias" in changed


def test_an_earlier_network_is_fine_tuned_on_the_same_split(folder, model, tmp_path):
    again = train_picture_bmi(
        folder / "manifest.csv", tmp_path / "b.safetensors", epochs=1, start=folder / "ours.safetensors"
    )
    assert (again.framing, again.training.people) == (model.framing, model.training.people)
    assert again.training.validation_mape_pct[0] == pytest.approx(model.training.validation_mape_pct[0], abs=0.01)


def test_crops_close_in_on_the_head_and_the_filter_names_its_causes():
    known = KnownBody.drawn(WOMAN)
    view = known.view("front")
    top = np.flatnonzero(view.mask.any(axis=1))[0]
    face_only = view.mask & (np.arange(len(view.mask)) < top + 70)[:, None]
    painted = replace(view, photo=np.dstack([face_only * np.uint8(255)] * 3))
    full, torso, face = (Framing(crop, 128, silhouette=False).cut(painted).mean() / 255 for crop in Crop)
    assert 0.005 < full < 0.03 < torso < 0.12 < face
    toppled = View("front", np.rot90(view.mask))
    for cause, unsuitable in (("posture", toppled), ("nobody", View("front", view.mask & False)), ("mask", view)):
        with pytest.raises(InputError, match=cause):
            Framing(Crop.FULL, 128, silhouette=False).cut(unsuitable)


def test_a_second_opinion_adds_one_value_and_doubts_a_weight_that_is_far_off(model):
    views = KnownBody.drawn(WOMAN).pair()
    first = analyze(WOMAN, views)
    second = model.apply(first)
    assert second.status is Status.OK
    assert second.values == {**first.values, "bmi_from_picture": second.values["bmi_from_picture"]}
    assert second.values["bmi_from_picture"].value == pytest.approx(WOMAN.bmi, rel=0.12)
    assert model.apply(replace(first, patient=replace(WOMAN, weight_kg=165))).status is Status.REVIEW
    assert model.apply(analyze(WOMAN, views[1:])).messages[-1].code == "no_second_opinion"


def test_the_export_gives_the_same_bmi_and_is_kept_only_then(folder, model, tmp_path, monkeypatch):
    assert export.export_picture_bmi(folder / "ours.safetensors", tmp_path / "ours.onnx") < 1e-3
    view, runtime = demo_visit()[1][0], cv2.dnn.readNetFromONNX(str(tmp_path / "ours.onnx"))
    runtime.setInput(cv2.dnn.blobFromImage(model.framing.cut(view)))
    assert runtime.forward().item() == pytest.approx(model.estimate(view).value, rel=1e-3)
    assert json.loads(onnx.load(tmp_path / "ours.onnx").doc_string)["framing"]["height_px"] == 96
    monkeypatch.setattr(PictureBmi, "predict", lambda self, pictures: np.full(len(pictures), 99.0))
    with pytest.raises(InputError, match="differs"):
        export.export_picture_bmi(folder / "ours.safetensors", tmp_path / "wrong.onnx")
    assert not (tmp_path / "wrong.onnx").exists()


def test_refusals_name_their_cause(folder, tmp_path):
    for name in ("weights.safetensors", "manifest.csv"):
        with pytest.raises(InputError, match="not a network"):
            PictureBmi.load(folder / name)
    pd.read_csv(folder / "manifest.csv").head(30).to_csv(folder / "few.csv", index=False)
    with pytest.raises(InputError, match="add people"):
        train_picture_bmi(folder / "few.csv", tmp_path / "few.safetensors", weights=folder / "weights.safetensors")

import cv2
import numpy as np
import pytest

from bodyscan_gui import InputError, read_dxa
from bodyscan_gui.segmentation.boxes import Box
from bodyscan_gui.segmentation.dxa.recognition import looks_like_dxa
from bodyscan_gui.synthetic.demo import demo_visit
from tests.dicom_files import write_dicom
from tests.dxa.forms import TEAL, WITH_SCALE, WITHOUT_SCALE, marked, page, rgb
from tests.simulated_scans import MM_PER_PX


def overlap(found, true):
    """IoU once both are cut to their boxes and of one height, so that a wrong width still shows."""
    found, true = (mask[Box.around(mask).window].astype(np.uint8) for mask in (found, true))
    found = cv2.resize(found, None, fx=len(true) / len(found), fy=len(true) / len(found))
    width = max(found.shape[1], true.shape[1])
    found, true = (np.pad(m, ((0, 0), ((gap := width - m.shape[1]) // 2, gap - gap // 2))) for m in (found, true))
    return (found & true).sum() / (found | true).sum()


@pytest.mark.parametrize("form", WITH_SCALE)
def test_every_form_gives_the_outline_at_its_true_size(form, scan, tmp_path):
    (found,) = read_dxa(WITH_SCALE[form](scan.tissue, scan.bone, tmp_path))
    assert overlap(found.view.mask, scan.mask) > 0.96
    length_mm = Box.around(found.view.mask).height * found.view.mm_per_px
    assert length_mm == pytest.approx(Box.around(scan.mask).height * MM_PER_PX, rel=0.008)


@pytest.mark.parametrize("form", WITHOUT_SCALE)
def test_forms_without_a_true_scale_give_the_outline_and_claim_none(form, scan, tmp_path):
    (found,) = read_dxa(WITHOUT_SCALE[form](scan.tissue, scan.bone, tmp_path))
    assert overlap(found.view.mask, scan.mask) > 0.94
    assert found.view.mm_per_px is None
    if form in ("Hologic page", "GE page"):  # Of their two bodies, the second is the grey soft tissue.
        assert found.box.left > 90 + scan.tissue.shape[1] - 20


def test_lungs_as_white_as_the_background_leave_no_hole(scan, tmp_path):
    pixels = 252 - scan.tissue
    cv2.ellipse(pixels, ((110, 200), (34, 70), 0), 252, cv2.FILLED)
    assert read_dxa(write_dicom(tmp_path / "scan", pixels))[0].view.mask[200, 110]


def test_a_cut_off_body_still_meets_the_edge_when_a_page_pads_it(scan, tmp_path):
    (found,) = read_dxa(write_dicom(tmp_path / "page", page(rgb(255 - scan.tissue[:, :215])), ExposedArea=None))
    assert found.view.mask[:, -1].sum() > 100
    assert not found.view.mask[:, 0].any()


def test_a_corrected_box_outlines_what_is_in_it(scan, tmp_path):
    (found,) = read_dxa(WITHOUT_SCALE["GE page"](scan.tissue, scan.bone, tmp_path))
    bone = found.cropped((90, 300, 90 + scan.bone.shape[1], 300 + len(scan.bone)))
    assert overlap(bone.view.mask, scan.mask) > 0.94
    assert bone.outline.roughness > 2 * found.outline.roughness
    assert found.cropped((400, 1130, 440, 1200)).view is None


@pytest.mark.parametrize("part", [np.s_[300:520, 120:], np.s_[150:420, 90:190], np.s_[400:, :137], np.s_[:430]])
def test_a_part_of_a_body_is_refused_by_content(part, scan, tmp_path):
    path = write_dicom(tmp_path / "scan", scan.bone[part], ProtocolName=None, ExposedArea=None)
    with pytest.raises(InputError, match="No whole body was found"):
        read_dxa(path)


def test_a_scan_is_told_from_a_photo(scan):
    assert looks_like_dxa(rgb(scan.tissue))
    assert looks_like_dxa(page(marked(rgb(255 - scan.tissue), TEAL)))
    front = demo_visit()[1][0]
    grey_on_white = np.where(front.mask, cv2.cvtColor(front.photo, cv2.COLOR_RGB2GRAY), np.uint8(255))
    assert not looks_like_dxa(front.photo)
    assert not looks_like_dxa(rgb(grey_on_white))

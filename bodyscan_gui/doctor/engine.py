"""The models and fonts, and the demo from masks to files."""

import tempfile

from bodyscan_gui.doctor.findings import CheckStatus, Finding

_LEAST_MASK_IOU = 0.9
_LETTERS = "Müller Иванова Ελένη محمد שרה สมชาย प्रिया রহিম கமலா 王芳"


def check_models() -> Finding:
    from bodyscan_gui.body.model import load_body_model, model_version
    from bodyscan_gui.composition.predictor import predictor_version
    from bodyscan_gui.core.patient import Sex

    for sex in Sex:
        load_body_model(sex)
    return Finding(CheckStatus.OK, f"Body models {model_version()}, predictor {predictor_version()}.")


def check_outline_models() -> Finding:
    from bodyscan_gui.segmentation.weights import DOWNLOAD_MB, models_folder, networks_available

    if not networks_available():
        return Finding(
            CheckStatus.LIMITED,
            f"Absent, so photos need a plain backdrop. The window offers to download them ({DOWNLOAD_MB} MB), "
            f"or copy them to {models_folder()}.",
        )
    from bodyscan_gui.intake.photos import photo_from_pixels
    from bodyscan_gui.segmentation.segmenter import Segmenter
    from bodyscan_gui.synthetic.demo import demo_visit

    front = demo_visit()[1][0]
    assert front.photo is not None
    mask = Segmenter(use_networks=True).segment(photo_from_pixels(front.photo), front.kind).view.mask
    iou = (mask & front.mask).sum() / (mask | front.mask).sum()
    status = CheckStatus.OK if iou >= _LEAST_MASK_IOU else CheckStatus.FAILED
    return Finding(status, f"They outline the synthetic patient with an overlap (IoU) of {iou:.3f}.")


def check_fonts() -> Finding:
    from bodyscan_gui.report.shaping import BOLD_FONT, FALLBACK_FONTS, REGULAR_FONT, load_font

    fonts = {name: load_font(name) for name in (REGULAR_FONT, BOLD_FONT, *FALLBACK_FONTS)}
    if damaged := [name for name, font in fonts.items() if not any(map(font.get_nominal_glyph, map(ord, _LETTERS)))]:
        return Finding(CheckStatus.FAILED, f"Damaged: {', '.join(damaged)}. Install BodyScan again.")
    return Finding(CheckStatus.OK, f"All {len(fonts)} of the report's fonts load.")


def check_demo() -> Finding:
    from bodyscan_gui.core.messages import Status
    from bodyscan_gui.pipeline.analysis import analyze
    from bodyscan_gui.report.result_folder import save_result
    from bodyscan_gui.synthetic.demo import DEMO_TAPE_CM, demo_visit

    result = analyze(*demo_visit())
    if result.status is not Status.OK:
        return Finding(CheckStatus.FAILED, " ".join(message.text for message in result.messages))
    with tempfile.TemporaryDirectory() as folder:
        save_result(result, folder)
    for name, true_cm in DEMO_TAPE_CM.items():
        if not result.values[name].low < true_cm < result.values[name].high:
            return Finding(CheckStatus.FAILED, f"{name} reads {result.values[name].value:.1f}, and is {true_cm:.1f}.")
    return Finding(
        CheckStatus.OK, "The synthetic patient's waist and hip read true; values, report and mesh are written."
    )

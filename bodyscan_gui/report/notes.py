"""The clinician's small print: capture quality, doubts and who accepted them, method, limits and versions."""

from dataclasses import replace

from bodyscan_gui.composition.cutoffs import classify
from bodyscan_gui.composition.findings import findings
from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.patient import Ancestry, Clothing
from bodyscan_gui.core.results import Result
from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.followup.summary import own_estimates
from bodyscan_gui.report import theme
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.typesetting import Style, wrap

_LABEL_WIDTH = 58.0
_LABEL = Style(7.4, theme.INK, bold=True)
_TEXT = Style(7.4, theme.INK)


def notes_height(pages: Pages) -> float:
    return 16 + sum(_height(text, pages.width - _LABEL_WIDTH) for _, text in _notes(pages))


def _height(text: str, width: float) -> float:
    return _TEXT.leading * len(wrap(text, _TEXT, width)) + 1.5


def draw_notes(pages: Pages) -> None:
    sheet, width = pages.sheet, pages.width - _LABEL_WIDTH
    head = pages.take(16)
    sheet.text("Quality and method", head.left, head.top + 9.5, theme.SUBHEADING)
    sheet.rule(head.left, head.right, head.top + 13.5, theme.MUTED)
    for label, text in _notes(pages):
        box = pages.take(_height(text, width))
        sheet.paragraph(label, box.left + 3, box.top, _LABEL_WIDTH, _LABEL)
        sheet.paragraph(text, box.left + _LABEL_WIDTH, box.top, width, _TEXT)


def _notes(pages: Pages) -> list[tuple[str, str]]:
    result, options = replace(pages.result, patient=pages.patient), pages.options
    notes = [(topic.title(), text) for topic, text in findings(result.patient, result.values).items()]
    notes.append(("Capture", _capture(result)))
    still_open = options.open_doubts(result)
    for message in result.messages:
        if message.status is Status.OK:
            notes.append(("Note", message.text))
        elif message in still_open:
            notes.append(("Open doubt", f"{message.text} Not accepted."))
        else:
            notes.append(("Doubt", f"{message.text} Accepted by {options.accepted_by}."))
    return [*notes, *_method(result)]


def _capture(result: Result) -> str:
    if result.provenance.is_scan:
        return "A 3D surface scan."
    if result.fit is None:
        return "No photos: this visit used typed measures only."
    frames = [each.iou for each in result.fit.views if each.view.kind is ViewKind.TURN]
    overlaps = [(each.view.kind.noun, each.iou) for each in result.fit.views if each.view.kind is not ViewKind.TURN]
    overlaps += [(f"{len(frames)} frames of a turn", sum(frames) / len(frames))] if frames else []
    views = ", ".join(f"{name} {100 * iou:.0f} %" for name, iou in overlaps)
    overlap = f"Overlap of the fitted body with the outline: {views}."
    return overlap if result.view_kinds == {ViewKind.DXA} else f"Clothing: {_clothing(result)}. {overlap}"


def _clothing(result: Result) -> str:
    if result.patient.clothing:
        return result.patient.clothing.label.lower()
    has_photo = any(view.bare is not None for view in result.views)
    return "not stated, judged from the photos" if has_photo else "not stated, taken as skin-tight"


def _method(result: Result) -> list[tuple[str, str]]:
    method, limits, versions = [], [], [f"Model {result.model_version}"]
    has_photos = bool(result.view_kinds - {ViewKind.DXA})
    if ViewKind.DXA in result.view_kinds:
        limits.append(
            "How much a lying body flattens is assumed. Estimates from a DXA outline have not been validated."
        )
    if result.fit is not None:
        method.append("A 3D body is fitted to the outlines and measured as a tape would.")
    if result.provenance.is_scan:
        method.append("A 3D body is fitted to the scan and measured as a tape would.")
        limits.append("Estimates from a 3D scan, and their intervals, have not been validated on people.")
        limits.append("Loose clothes and hair read as body.")
    if has_photos and result.patient.clothing is not Clothing.SKIN:
        limits.append("Under clothes, a girth is partly inferred from height and weight.")
    is_trained = result.provenance.has_trained_composition
    if result.trained_model:
        given = "Composition is" if is_trained else "Further measures are"
        method.append(f"{given} predicted from body shape and size by the trained model {result.trained_model}.")
    if is_trained:
        limits.append("Percentiles and cut-offs are on Hologic's DXA scale, which the model's reference may not share.")
    elif "fat_kg" in own_estimates(result):
        method.append(
            "Composition is predicted from sex, age, height, weight and girths by a model of NHANES adults, "
            "on Hologic's DXA scale with the NHANES calibration."
        )
        if result.patient.readings:
            method.append("Typed skinfolds or impedance refine it.")
        if result.provenance.calibrated_composition:
            method.append("It is then moved to this clinic's own scale, by its calibration.")
            limits.append("Percentiles and cut-offs stay on Hologic's scale, which the clinic's may not share.")
        if result.patient.weight_kg is None:
            method.append("No weight was typed, so it was estimated from shape.")
        if has_photos:
            limits.append("Estimates from photos have not been validated against DXA.")
        limits.append(
            "Very muscular people may read too fat. Bone mineral is not a bone density test. "
            "Low muscle mass alone does not diagnose sarcopenia, and visceral cut-offs have no consensus."
        )
        versions.append(f"predictor {result.provenance.predictor_label}")
    if classify(result.patient, result.values):
        if (ancestry := result.patient.ancestry) and ancestry is not Ancestry.EUROPEAN:
            method.append(f"Cut-offs are for {ancestry.label} ancestry.")
        method.append("Probably: the interval spans a cut-off.")
    if result.provenance.calibration_name:
        versions.append(f"calibration {result.provenance.calibration_name}")
    notes = {"Method": " ".join(method), "Limits": " ".join(limits), "Versions": "; ".join(versions) + "."}
    return [(label, text) for label, text in notes.items() if text]

"""One page for the wall beside the camera."""

import io

import numpy as np

from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.body.skeleton import pose_from_degrees
from bodyscan_gui.body.typical import likely_shape
from bodyscan_gui.core.language import speaking, tr, translation_note
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.report import theme
from bodyscan_gui.report.options import Paper
from bodyscan_gui.report.pages import paper_size
from bodyscan_gui.report.sheet import ONE_PDF_AT_A_TIME, Frame, Sheet
from bodyscan_gui.report.typesetting import Style
from bodyscan_gui.segmentation.outline import Outline
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.files import FilePath, write_bytes
from bodyscan_gui.synthetic.rendering import CameraSetup, render_mask

_MARGIN = 42
_TITLE = Style(24, theme.INK, bold=True)
_LEAD = Style(11, theme.MUTED)
_HEADING = Style(13, theme.TEAL, bold=True)
_TEXT = Style(10.2, theme.INK)
_LABEL = Style(10, theme.INK, bold=True)
_NOTE = Style(9, theme.MUTED)

_FRONT = (0, pose_from_degrees(arm_out=5, elbow_bend=6, leg_out=4, foot_out=4))
_SIDE = (90, pose_from_degrees(arm_out=-16, elbow_bend=4))
ADVICE = {
    "Distance": (
        "Stand 2 to 3 m (7 to 10 ft) away. Hold the camera upright and level, at hip height.",
        "Leave a margin beyond head and feet.",
        "Mark the floor for camera and patient, so that every visit is alike.",
    ),
    "Clothing": (
        "Underwear, swimwear or close-fitting sportswear. Under loose cloth, girths are less sure.",
        "No shoes, hat, belt or bag; empty pockets.",
        "Long hair tied up, clear of the neck.",
    ),
    "Pose": (
        "Front: feet hip-width apart, arms straight and out, so that the wall shows under each arm.",
        "Side: a quarter turn, arms hanging against the thighs, eyes ahead.",
        "Stand tall, relax the belly and breathe out gently.",
    ),
    "Light and background": (
        "Even light from the front, with no window behind the patient.",
        "A plain wall, unlike the clothes in colour. Stand a step away from it.",
        "Nobody else in the picture, and no mirror.",
    ),
}


def write_capture_guide(path: FilePath, paper: Paper | str = Paper.A4, language: str = "en") -> None:
    file = io.BytesIO()
    front, side = (_outline_m(*stance) for stance in (_FRONT, _SIDE))
    with ONE_PDF_AT_A_TIME, speaking(language):
        sheet = Sheet(file, paper_size(paper), language)
        sheet.canvas.setTitle(tr("Taking the photos"))
        page = Frame(0, 0, sheet.width, sheet.height).inset(_MARGIN, _MARGIN)
        sheet.text(tr("Taking the photos"), page.left, page.top + 22, _TITLE)
        sheet.text("BodyScan", page.right, page.top + 22, _HEADING, "right")
        lead = tr("One from the front and one from the side. Ask the patient first.")
        sheet.text(lead, page.left, page.top + 44, _LEAD)
        poses = Frame(page.left, page.top + 62, page.width, page.height - 460)
        _draw_poses(sheet, poses, front, side)
        room = Frame(page.left, poses.bottom + 12, page.width, 122)
        _draw_room(sheet, room, side)
        _draw_advice(sheet, Frame(page.left, room.bottom + 18, page.width, page.bottom - room.bottom - 18))
        sheet.text(translation_note(), page.left, page.bottom + 16, theme.SMALL)
        sheet.canvas.save()
    write_bytes(path, file.getvalue())


def _outline_m(turn_deg: float, pose: Floats) -> Floats:
    """A typical adult's outline in metres: x from the middle, y down from the floor."""
    model = load_body_model(Sex.FEMALE)
    points = model.points(likely_shape(model, Patient(Sex.FEMALE, 170, 70, 40)))
    mask = render_mask(
        model.anatomy, points, pose, CameraSetup(turn_deg, (1000, 1600), focal_px=6400, distance_m=8)
    ).mask
    outline = Outline.of(mask)
    left, top, width, height = outline.box
    longest = Outline((max(outline.contours, key=len),), outline.frame_px, outline.box)
    return (longest.samples(spacing_px=4)[0] - (left + width / 2, top + height)) * 1.7 / height


def _draw_poses(sheet: Sheet, box: Frame, front: Floats, side: Floats) -> None:
    notes = (
        {tr("Hair up"): 1.58, tr("A gap under each arm"): 1.24, tr("Feet apart, bare"): 0.08},
        {tr("Eyes ahead"): 1.58, tr("Belly relaxed"): 1.05, tr("Arms by the thighs"): 0.8, tr("Feet level"): 0.08},
    )
    titles = tr("Front"), tr("Side")
    for panel, title, outline, labels in zip(box.columns(2, 12), titles, (front, side), notes, strict=True):
        sheet.rectangle(panel, theme.PANEL, radius=8)
        sheet.text(title, panel.right - 14, panel.top + 24, _HEADING, "right")
        scale = (panel.height - 44) / 1.7
        foot = np.array([panel.left + 84, panel.bottom - 18])
        placed = foot + scale * outline
        sheet.polygon(placed, theme.TEAL)
        for label, height_m in labels.items():
            y = foot[1] - scale * height_m
            start = placed[np.abs(placed[:, 1] - y) < 3, 0].max() + 5
            width = sheet.text(label, panel.right - 14, y + 3, _NOTE, "right", panel.right - 24 - start)
            sheet.rule(start, panel.right - 19 - width, y, theme.MUTED)


def _draw_room(sheet: Sheet, box: Frame, side: Floats) -> None:
    sheet.rectangle(box, theme.PANEL, radius=8)
    floor, scale = box.bottom - 24, 48
    camera_x, patient_x = box.left + 130, box.right - 110
    lens = (camera_x, floor - 0.95 * scale)
    sheet.polygon([lens, (patient_x + 22, floor - 1.9 * scale), (patient_x + 22, floor)], theme.TEAL_PALE)
    sheet.polygon((patient_x, floor) + scale * side * (-1, 1), theme.TEAL)
    sheet.rule(box.left + 20, box.right - 20, floor, theme.MUTED, 1)
    sheet.line([(patient_x + 40, floor), (patient_x + 40, box.top + 10)], theme.MUTED, 2)
    sheet.text(tr("Plain wall"), patient_x + 47, lens[1] + 3, _NOTE, room=58)
    for spread in (-10, 0, 10):
        sheet.line([(camera_x - 3, lens[1] + 8), (camera_x - 3 + spread, floor)], theme.INK, 1)
    sheet.rectangle(Frame(camera_x - 6, lens[1] - 10, 6, 20), theme.INK, radius=1.5)
    sheet.text(tr("Hip height, level"), camera_x - 16, lens[1] + 3, _LABEL, "right", 106)
    middle = (camera_x + patient_x) / 2
    width = sheet.text(tr("2 to 3 m"), middle, floor + 16, _LABEL, "centre")
    for end, towards in ((camera_x, -1), (patient_x, 1)):
        sheet.rule(end, middle + towards * (width / 2 + 6), floor + 12, theme.INK)
        sheet.line([(end, floor + 8), (end, floor + 16)], theme.INK, 0.5)


def _draw_advice(sheet: Sheet, box: Frame) -> None:
    for index, (heading, lines) in enumerate(ADVICE.items()):
        column = box.columns(2, 24)[index % 2]
        top = box.top + index // 2 * box.height / 2
        sheet.text(tr(heading), column.left, top + 13, _HEADING)
        top += 22
        for line in lines:
            sheet.dot(column.left + 3, top + 7, 1.7, theme.TEAL)
            top = sheet.paragraph(tr(line), column.left + 12, top, column.width - 12, _TEXT) + 4

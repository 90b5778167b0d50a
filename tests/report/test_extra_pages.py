from dataclasses import replace

import pypdfium2
import pytest

from bodyscan_gui import InputError, ReportOptions, Target, Units, analyze, classify_body, demo_visit, simulate
from bodyscan_gui.report.pdf import report_bytes


@pytest.fixture(scope="module")
def result():
    return analyze(*demo_visit(), weight_check=False)


def pages_of(result, **options):
    document = pypdfium2.PdfDocument(report_bytes(result, ReportOptions(patient_page_only=True, **options)))
    image = [pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]
    return [(page.get_textpage().get_text_bounded(), len(list(page.get_objects(image)))) for page in document]


def test_the_pages_come_only_when_chosen(result):
    assert len(pages_of(result)) == 1
    extras = {"what_if": simulate(result, Target("weight_kg", 62)), "body_type": classify_body(result)}
    _, (what_if, pictures), (body_type, _) = pages_of(result, units=Units.US, paper="letter", **extras)
    assert "Weight 149.9 lb 136.7 lb −13.2 −8.8 %" in what_if
    assert "Fat mass" in what_if
    assert pictures == 4
    assert extras["body_type"].figure.description in body_type


def test_hiding_keeps_body_weight_fat_and_type_off_them(result):
    extras = {"what_if": simulate(result, Target("weight_kg", 62)), "body_type": classify_body(result)}
    for text, pictures in pages_of(result, hide_sensitive=True, **extras)[1:]:
        assert "Hip" in text
        assert pictures == 0
        assert not [word for word in ("kg", "fat", "bmi", "weight", "figure", "cluster") if word in text.lower()]


def test_another_visits_simulation_is_never_printed(result):
    other = replace(result, patient=replace(result.patient, name="Someone else (synthetic)"))
    with pytest.raises(InputError, match="another visit"):
        pages_of(other, what_if=simulate(result, 11))

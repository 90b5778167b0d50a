"""The returning patient's first page, the clinician's summary, and both in other languages."""

import datetime
import re
from dataclasses import replace

import platformdirs
import pypdfium2
import pytest
from babel.messages.pofile import read_po

from bodyscan_gui.core import language
from bodyscan_gui.errors import InputError
from bodyscan_gui.followup.course import Advice, Course, Goal
from bodyscan_gui.followup.history import History, Point
from bodyscan_gui.followup.loss import Weighing
from bodyscan_gui.followup.summary import Summary
from bodyscan_gui.followup.treatment import Treatment
from bodyscan_gui.report.capture_guide import write_capture_guide
from bodyscan_gui.report.pdf import ReportOptions, report_bytes
from bodyscan_gui.simulation.body_type import classify_body
from bodyscan_gui.simulation.what_if import simulate
from bodyscan_gui.support.resources import resource_path
from resources.recipes.catalogues import template
from tests.records.clinic import JANUARY, JUNE, MARCH, pages_of, rendered, taped
from tests.report.test_pdf import assert_inside_margins, pictures, text

LANGUAGES = ("es", "fr", "de")
DRUG = Treatment("Semaglutide", JANUARY, "drug", ((JANUARY, "0.25 mg"), (MARCH, "1 mg")), notes="Low mood")
COURSE = Course((Weighing(MARCH, 103),), (DRUG,), Goal(JANUARY, "weight_kg", 88))
ADVICE = Advice("Keep walking <b>daily</b> {ok}.", datetime.date(2026, 9, 4))


def options_for(*visits, course=COURSE, **more):
    points = [[Point(str(day), day, Summary.of(result))] for day, result in visits]
    bodies = {str(day): result.body for day, result in visits}
    history = replace(History.of(points, course), body_of=lambda point: bodies[point.visit_id])
    return ReportOptions(date=visits[-1][0], history=history, advice=ADVICE, **more)


@pytest.fixture(scope="module")
def visits():
    return (JANUARY, rendered(weight_kg=110, waist_cm=120)), (JUNE, rendered(weight_kg=96.3, waist_cm=108))


def test_the_second_visit_opens_with_progress_and_the_clinician_gets_five_lines(visits):
    options = options_for(*visits, clinic_address="12 Mill Lane\nExampleton", birth_date=datetime.date(1985, 3, 24))
    pdf = report_bytes(visits[-1][1], options)
    progress, body, clinician, trends = pages_of(pdf)
    for expected in (
        "You have lost 13.7 kg since 12 January 2026",
        "Semaglutide, since 12 January 2026, now 1 mg",
        "12.5 % in 21 weeks",
        "88.0 kg 8.3 kg to go",
        "Then: 12 Jan 2026",
        "Weight 110.0 kg 96.3 kg −13.7 kg Real change",
        ADVICE.words,
        "4 September 2026",
        "12 Mill Lane, Exampleton",
    ):
        assert expected in progress
    assert len(pictures(pypdfium2.PdfDocument(pdf)[0])) == 4
    assert "Low mood" not in progress + body
    assert ADVICE.words not in body
    assert all("born 24 Mar 1985" in page for page in (progress, body, clinician, trends))
    assert re.search(
        r"Weight 96.3 kg, BMI 34.9 \(obesity I\). 13.7 kg lost since 12 Jan 2026: 12.5 % of total and 33 % of excess "
        r"weight. Body Waist .* Treatment Semaglutide .* Flags None. Plan Goal 88.0 kg, 8.3 kg to go. "
        r"Next visit 4 Sep 2026. Whole body",
        clinician,
    )
    assert "Semaglutide" in trends


def test_a_patient_who_is_spared_their_weight_sees_progress_in_girths_alone(visits):
    pdf = report_bytes(visits[-1][1], options_for(*visits, hide_sensitive=True, patient_page_only=True))
    progress = pages_of(pdf)[0]
    assert "Waist" in progress
    assert not re.search(r"kg|[Ww]eight|[Ff]at|%|[Gg]oal", progress)
    assert not pictures(pypdfium2.PdfDocument(pdf)[0])


def test_a_flag_is_for_the_clinician_and_noise_is_not_called_a_loss():
    first, last = taped(weight_kg=104), taped(weight_kg=103)
    progress, _, clinician, _ = pages_of(report_bytes(last, options_for((JANUARY, first), (JUNE, last))))
    assert "Your weight is about the same as on 12 January 2026" in progress
    assert "Under 5 %" not in progress
    assert "Under 5 % lost at 21 weeks." in clinician


def test_girths_change_from_the_visit_at_the_treatments_start(visits):
    before = (datetime.date(2025, 1, 12), visits[1][1])
    history = options_for(before, *visits).history
    assert {history.trend(name).since for name in ("weight_kg", "hip_cm", "fat_kg")} == {JANUARY}
    assert history.earlier_body() == (JANUARY, visits[0][1].body)


def test_a_first_visit_has_the_clinicians_words_on_its_only_page_for_the_patient():
    first, _ = pages_of(report_bytes(taped(), options_for((JUNE, taped()), course=Course())))
    assert "Your body report" in first
    assert ADVICE.words in first


def test_the_longest_words_leave_room_for_the_bodies_on_letter_paper(visits):
    options = replace(
        options_for(*visits), advice=Advice("Keep walking. " * 35, JUNE), paper="letter", signature="Signed"
    )
    for history, count in ((options.history, 4), (None, 2)):
        first = pypdfium2.PdfDocument(report_bytes(visits[-1][1], replace(options, history=history)))[0]
        heights = [top - bottom for _, bottom, _, top in (each.get_bounds() for each in pictures(first))]
        assert len(heights) == count
        assert min(heights) > 170
        assert text(first).count("Keep walking.") == 35


@pytest.mark.parametrize("code", LANGUAGES)
def test_each_catalogue_is_complete_and_says_who_translated_it(code):
    with resource_path("locale", f"{code}.po").open("rb") as file:
        catalogue = read_po(file)
    assert [each.id for each in template() if each.id and not getattr(catalogue.get(each.id), "string", "")] == []
    assert "Model-translated" in catalogue.header_comment


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("es", "Ha perdido 13,7 kg desde el 12 de enero de 2026"),
        ("es_MX", "Ha perdido 13.7 kg desde el 12 de enero de 2026"),
        ("fr", "Vous avez perdu 13,7 kg depuis le 12 janvier 2026"),
        ("de", "Seit dem 12. Januar 2026 haben Sie 13,7 kg abgenommen"),
    ],
)
def test_the_patients_pages_are_translated_and_the_clinicians_are_not(visits, code, expected):
    result = visits[-1][1]
    extras = {"what_if": simulate(result, 11), "body_type": classify_body(result)} if code == "de" else {}
    pdf = report_bytes(result, options_for(*visits, language=code, paper="letter", **extras))
    *own, clinician, _ = [each for each in pages_of(pdf) if "Quality and method" in each or "Versions" not in each]
    assert expected in own[0]
    assert len(own) == 2 + len(extras)
    for page in own:
        assert re.search("modelo de lenguaje|modèle de langage|Sprachmodell", page)
        assert not re.search(r"\b(the|your|and|of|Page \d of|likely|weeks?)\b", page.replace(ADVICE.words, ""))
    assert "96.3 kg, BMI 34.9" in clinician
    for page in pypdfium2.PdfDocument(pdf):
        assert_inside_margins(page)


def test_the_capture_guide_is_translated(tmp_path):
    write_capture_guide(tmp_path / "guide.pdf", "a4", "es")
    (page,) = pages_of(tmp_path / "guide.pdf")
    assert "Cómo tomar las fotos" in page
    assert "Nadie más en la imagen" in page


def test_a_clinic_adds_a_language_with_one_file(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_config_path", lambda *_, **__: tmp_path)
    with pytest.raises(InputError, match="one of en, de, es, fr, not 'it'"):
        ReportOptions(language="it")
    (path := tmp_path / "locale" / "it.po").parent.mkdir()
    path.write_text('msgid "{age} years"\r\nmsgstr "età {age}"\r\n', "utf-8-sig")
    assert language.language_names()["it"] == "Italiano"
    page = pages_of(report_bytes(taped(), ReportOptions(language="it", date=JUNE)))[0]
    assert all(words in page for words in ("età 41", "70,0 kg", "12 giugno 2026", "Your body report"))
    path.with_stem("pt").write_text('msgid "{age} years"\nmsgstr "{age.__class__} anos"\n')
    with pytest.raises(InputError, match="has other blanks"):
        ReportOptions(language="pt")

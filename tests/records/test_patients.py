import datetime
from dataclasses import replace

import pytest

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.contents import Contents, Form
from bodyscan_gui.records.identity import Identity, birth_year_from
from tests.records.clinic import JANUARY, taped

BORN = datetime.date(1984, 7, 3)


@pytest.fixture
def clinic(records):
    records.visits.add(taped("Anna Müller", "A-1"), JANUARY, BORN)
    for name, patient_id in (("Łukasz O'Brien", "007"), ("王芳", "A-12"), ("100%_sure'; --", "x")):
        records.visits.add(taped(name, patient_id))
    return records


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("muller", ["A-1"]),
        ("  MÜLLER,  an", ["A-1"]),
        ("1984-07-03", ["A-1"]),
        ("lukasz obrien", ["007"]),
        ("王", ["A-12"]),
        ("a-1", ["A-1", "A-12"]),
        ("%", []),
        ("sure'; --", ["x"]),
        ("nobody", []),
    ],
)
def test_search(clinic, text, ids):
    assert [each.identity.patient_id for each in clinic.patients.search(text)][:2] == ids


@pytest.mark.parametrize(
    ("who", "is_likely"),
    [
        (Identity("Muller, Anna"), True),
        (Identity("Ana Mueller", sex="female"), True),
        (Identity("Anna Maria Müller", "B-7"), True),
        (Identity("Anna Schmidt", birth_date=BORN), True),
        (Identity("Anna Schmidt"), False),
        (Identity("Anna Müller", sex="male"), False),
        (Identity("Anna Müller", birth_year=birth_year_from(70, JANUARY)), False),
    ],
)
def test_likely_duplicates(clinic, who, is_likely):
    assert [each.identity.patient_id for each in clinic.patients.likely_duplicates(who)] == ["A-1"] * is_likely


def test_an_id_is_one_patient_whatever_its_case_but_keeps_its_punctuation(clinic):
    clinic.visits.add(taped("Müller Anna", " a-1"))
    clinic.visits.add(taped("Somebody Else", "A1"))
    assert [clinic.patients.with_id(each).visit_count for each in ("A-1", "A1")] == [2, 1]


@pytest.mark.parametrize("other", [{"name": "Tom Reed"}, {"sex": "male"}, {"age_y": 70}])
def test_somebody_else_is_never_filed_under_a_known_id(clinic, other):
    with pytest.raises(InputError, match="differs from the record of Anna Müller"):
        clinic.visits.add(taped(**other))
    assert clinic.patients.with_id("A-1").visit_count == 1
    assert len(clinic.patients.search()) == 4


def test_a_draft_follows_what_is_typed_and_leaves_no_stray_records(clinic):
    draft = clinic.visits.start()
    for who, owner_id, has_clash in (
        (Identity("An"), "", False),
        (Identity("Anna Müller", "A-"), "A-", False),
        (Identity("Anna Müller", "007"), "", True),
        (Identity("Anna Müller", "A-1"), "A-1", False),
    ):
        saved = draft.save(Contents(Form(who)))
        assert (saved.patient.identity.patient_id, bool(saved.clash)) == (owner_id, has_clash)
    assert {each.identity.patient_id: each.visit_count for each in clinic.patients.search()} == {
        "A-1": 2,
        "007": 1,
        "A-12": 1,
        "x": 1,
    }
    assert clinic.patients.with_id("007").identity.name == "Łukasz O'Brien"


def test_a_result_cannot_be_saved_with_another_patients_form(records):
    with pytest.raises(ValueError, match="another patient"):
        records.visits.start().save(Contents(Form(Identity("Tom Reed", "T-1")), (), taped()))


def test_details_can_be_corrected_but_not_to_a_taken_id(clinic):
    anna = clinic.patients.with_id("A-1")
    with pytest.raises(InputError, match="belongs to Łukasz"):
        clinic.patients.correct(anna.key, replace(anna.identity, patient_id="007"))
    clinic.patients.correct(anna.key, replace(anna.identity, name="Anna Schmidt"))
    assert [each.key for each in clinic.patients.search("schmidt")] == [anna.key]
    assert not clinic.patients.search("muller")


def test_age_moves_on_with_the_years():
    guessed = Identity(birth_year=birth_year_from(41, JANUARY))
    assert [guessed.age_on(JANUARY.replace(year=year)) for year in (2026, 2029)] == [41, 44]
    assert [Identity(birth_date=BORN).age_on(datetime.date(2026, 7, day)) for day in (2, 3)] == [41, 42]

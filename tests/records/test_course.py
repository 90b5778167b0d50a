import csv
import datetime

import pytest
from dateutil.relativedelta import relativedelta
from fhir.resources.R4B.bundle import Bundle

from bodyscan_gui.errors import InputError, InputWarning
from bodyscan_gui.followup.course import Advice, Course
from bodyscan_gui.followup.treatment import Treatment
from bodyscan_gui.records.course_import import ImportCounts, UncheckedRowsError, import_patients
from bodyscan_gui.records.exports.courses import export_courses, export_outcomes
from bodyscan_gui.records.exports.fhir import export_fhir
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.restoring import restore_backup
from bodyscan_gui.records.store import Records
from bodyscan_gui.report.options import ReportOptions
from bodyscan_gui.support.progress import Cancelled
from tests.records.clinic import JANUARY, JUNE, MARCH, PASSPHRASE, bytes_in, pages_of, sign, taped

TODAY = datetime.date.today()
TABLE = """\
Patient ID;Name;Sex;DOB;Height (cm);Date;Weight (lb);Treatment;Dose;Language
007;Zoë Synthetic;F;24/03/1985;166;12/01/2026;242,5;Semaglutide;0.25 mg;es
007;Zoë Synthetic;F;24/03/1985;166;09/02/2026;236;semaglutide;0.5 mg;
007;;;;;13/04/2026;220,5;Semaglutide;0.5 mg;
008;=Na Synthetic;M;01/02/1970;180;;;;;
"""


def ago(days):
    return TODAY - datetime.timedelta(days)


def added(records, number, height_cm=170):
    return records.course.add_patient(Identity(f"Synthetic {number}", str(number)), height_cm).key


def table(tmp_path, text):
    (path := tmp_path / "patients.csv").write_text(text, "utf-8")
    return path


def test_weigh_ins_and_visits_make_one_trend_and_a_report_stops_at_its_own_day(records):
    first = records.visits.add(taped(weight_kg=110, waist_cm=120), JANUARY, datetime.date(1984, 3, 24))
    key = first.patient.key
    records.course.treat(key, "Semaglutide", JANUARY, dose="0.25 mg", goal_kg=88)
    records.course.treat(key, " semaglutide", MARCH, dose="1 mg", notes="Nausea")
    records.course.weigh(key, 104, MARCH)
    second = records.visits.add(taped(weight_kg=96.3, waist_cm=108), JUNE)
    records.course.weigh(key, 92, JUNE + datetime.timedelta(60))
    records.course.treat(key, "Semaglutide", JUNE + datetime.timedelta(60), dose="2.4 mg")

    (treatment,) = records.course.of(key).treatments
    assert (treatment.start, treatment.label, treatment.notes) == (JANUARY, "Semaglutide 2.4 mg", "Nausea")
    assert records.follow_up.history(key).trend("weight_kg").change.difference == -18
    advice = Advice("Muy bien.", datetime.date(2026, 9, 4))
    progress, *_ = pages_of(sign(records, second.record.id, language="es", advice=advice))
    for expected in ("Ha perdido 13,7 kg", "ahora 1 mg", "Muy bien.", "4 de septiembre", "24 mar 1984", "Firmado por"):
        assert expected in progress
    records.course.set_goal(key, 80)
    records.course.weigh(key, 112, JANUARY + datetime.timedelta(3))
    records.course.correct_treatment(key, treatment, None)
    assert pages_of(records.signing.patient_copy(second.record.id))[0] == progress.replace("1 de 4", "1 de 2")
    assert records.course.care_of(key).language == "es"


def test_an_amendments_words_reach_the_patients_copy_only_once_it_is_signed(records):
    visit = records.visits.add(taped(), JUNE).record.id
    sign(records, visit, advice=Advice("First words"))
    with pytest.raises(InputError, match="signed"):
        records.course.advise(visit, Advice("Other words"))
    records.visits.amend(visit, "A slip")
    assert records.course.advice_at(visit)[0].words == "First words"
    records.course.advise(visit, Advice("Other words"))
    assert "First words" in pages_of(records.signing.patient_copy(visit))[0]
    assert "Other words" in pages_of(sign(records, visit))[0]


def test_a_slip_in_a_weight_is_caught_whichever_comes_first(records):
    key = records.course.add_patient(Identity("Anna Müller", "A-1"), 166).key
    records.course.weigh(key, 96, ago(14))
    for weight_kg, day, cause in ((69, TODAY, "too far"), (960, TODAY, "no weight"), (95, ago(-1), "check the date")):
        with pytest.raises(InputError, match=cause):
            records.course.weigh(key, weight_kg, day)
    assert records.visits.carried_over(key).height_cm == 166
    assert "weight_changed" in [each.code for each in records.visits.add(taped(weight_kg=69)).result.messages]
    with pytest.raises(InputError, match="has another weight"):
        records.course.weigh(key, 95)
    records.course.weigh(key, 60, ago(1), is_checked=True)
    records.course.remove_weigh_in(key, ago(14))
    assert [each.weight_kg for each in records.course.of(key).weighings] == [60, 69]
    with pytest.raises(InputError, match="underweight"):
        records.course.set_goal(key, 50)


def test_outcomes_keep_those_lost_to_follow_up_in_the_count(records, tmp_path):
    start = TODAY - relativedelta(months=8)
    weights = [{3: 95, 6: 84}, {3: 90, 6: 90}, {3: 101}, {}]
    for number, by_month in enumerate(weights):
        key = added(records, number)
        records.course.weigh(key, 100, start)
        records.course.treat(key, ("Drug", "DRUG ")[number % 2], start)
        for months, weight_kg in by_month.items():
            records.course.weigh(key, weight_kg, start + relativedelta(months=months, days=9))
    records.course.stop(key, "drug", start + datetime.timedelta(20))
    for number, days in ((5, 100), (6, 40)):
        records.course.weigh(key := added(records, number), 100, ago(days))
        records.course.treat(key, "Drug", ago(days))

    export_outcomes(records, tmp_path / "outcomes.csv")
    rows = [list(row.values())[1:] for row in csv.DictReader((tmp_path / "outcomes.csv").open())]
    assert rows == [
        ["3", "4", "3", "1", "4.67", "3.5", "50.0", "25.0", "0.0", "1"],
        ["6", "4", "2", "2", "13.0", "6.5", "50.0", "50.0", "25.0", "0"],
    ]
    export_outcomes(records, tmp_path / "outcomes.pdf", ReportOptions("Example Clinic"))
    (page,) = pages_of(tmp_path / "outcomes.pdf")
    assert "6 months 4 2 (50 %) 13.0 % 6.5 % 50 % 50 % 25 %" in page
    assert "3 months 4 1 (25 %) 4.7 % 3.5 % 50 % 25 % 0 % 1" in page
    assert "Synthetic" not in page


def test_outcomes_follow_a_visit_as_it_is_filed_redated_moved_and_discarded(records):
    key, other = (records.course.add_patient(Identity("Anna Müller", each), 166).key for each in ("A-1", "A-2"))
    for each in (key, other):
        records.course.weigh(each, 100, JANUARY)
        records.course.treat(each, "Diet" if each == key else "Drug", JANUARY)

    def losses():
        return {(e.treatment, e.months): e.mean_loss_pct for e in records.agenda.outcomes() if e.weighed}

    visit = records.visits.add(taped(weight_kg=90, waist_cm=108), datetime.date(2026, 4, 12)).record.id
    assert losses() == {("Diet", 3): 10}
    records.visits.set_date(visit, datetime.date(2026, 7, 12))
    assert losses() == {("Diet", 6): 10}
    records.visits.move(visit, other)
    assert losses() == {("Drug", 6): 10}
    records.visits.discard(visit)
    assert losses() == {}
    visit = records.visits.add(taped(weight_kg=90, waist_cm=108), datetime.date(2026, 4, 12)).record.id
    sign(records, visit)
    records.visits.amend(visit, "The weight was mistyped")
    records.visits.replace_result(visit, taped(weight_kg=92, waist_cm=108))
    assert losses() == {("Diet", 3): 10}
    sign(records, visit)
    assert losses() == {("Diet", 3): 8}


def test_the_lists_of_the_day(records):
    def lists(day=TODAY):
        found = records.agenda.lists(day)
        return [
            [(e.identity.patient_id, e.state) for e in part] for part in (found.today, found.unsigned, found.overdue)
        ]

    expected, weighed, silent, early, stopped = (added(records, number) for number in range(5))
    records.course.book(expected, TODAY)
    records.course.book(weighed, TODAY)
    records.course.weigh(weighed, 90)
    for key in (silent, stopped):
        records.course.treat(key, "Diet", ago(91))
    records.course.stop(stopped, "Diet", ago(80))
    old = records.visits.add(taped(), ago(30)).record.id
    records.course.advise(old, Advice("", ago(2)))
    visit = records.visits.add(taped("Synthetic 3", "3"), ago(20)).record.id
    sign(records, visit, advice=Advice("", ago(1)))
    records.course.weigh(early, 70, ago(5))
    assert lists() == [
        [("0", "Expected"), ("1", "Weighed")],
        [("A-1", "Unsigned")],
        [("2", "No date"), ("A-1", "Missed")],
    ]
    assert ("0", "Missed") in lists(ago(-1))[2]
    records.visits.discard(old)
    assert records.patients.find("A-1") is None
    assert lists()[1:] == [[], [("2", "No date")]]


def test_a_table_imports_once_and_an_export_reads_back(records, tmp_path):
    assert (
        str(import_patients(records, table(tmp_path, TABLE))) == "New patients: 2. New weights: 3. New treatments: 1."
    )
    assert (
        str(import_patients(records, table(tmp_path, TABLE))) == "New patients: 0. New weights: 0. New treatments: 0."
    )
    patient = records.patients.with_id("007")
    care = records.course.care_of(patient.key)
    assert (patient.identity.birth_date, care.language) == (datetime.date(1985, 3, 24), "es")
    assert records.patients.with_id("008").identity.birth_date == datetime.date(1970, 2, 1)
    assert care.course.treatments[0].doses == ((JANUARY, "0.25 mg"), (datetime.date(2026, 2, 9), "0.5 mg"))
    assert care.course.loss.lost_kg == pytest.approx(9.98, abs=0.01)
    assert records.agenda.outcomes()[0].mean_loss_pct == pytest.approx(9.07, abs=0.01)

    for name in ("out.csv", "out.xlsx"):
        export_courses(records, tmp_path / name)
        other = Records(tmp_path / f"from {name}")
        import_patients(other, tmp_path / name)
        assert other.patients.with_id("008").identity == records.patients.with_id("008").identity
        assert other.course.of(other.patients.with_id("007").key).treatments == care.course.treatments
        assert other.agenda.outcomes()[0].mean_loss_pct == pytest.approx(9.07, abs=0.01)
    assert "'=Na" in (tmp_path / "out.csv").read_text("utf-8")


def test_an_export_keeps_a_waist_goal_two_treatments_and_a_patient_without_an_id(records, tmp_path):
    key = records.patients.correct(records.visits.add(taped(), JUNE).patient.key, Identity("Anna Müller")).key
    records.course.set_goal(key, 80, "waist_navel_cm")
    records.course.treat(key, "Metformin", JANUARY)
    records.course.treat(key, "Semaglutide", JUNE)
    export_courses(records, path := tmp_path / "out.csv")
    assert import_patients(records, path) == ImportCounts(0, 0, 0)
    assert records.patients.get(key).identity.patient_id == ""
    other = Records(tmp_path / "other")
    assert import_patients(other, path) == ImportCounts(1, 1, 2)
    course = other.course.of(other.patients.with_id(key).key)
    assert (course.goal.name, course.goal.value) == ("waist_navel_cm", 80)
    assert [each.end for each in course.treatments] == [None, None]


def test_a_table_of_weights_that_switches_drugs_stops_the_first(records, tmp_path):
    courses = {1: ("Orlistat,", "Orlistat,", "Semaglutide,"), 2: ("Diet,programme", ",", "Semaglutide,drug")}
    rows = (
        f"{number},{day},90,{cells}"
        for number, course in courses.items()
        for day, cells in zip((JANUARY, MARCH, JUNE), course, strict=True)
    )
    path = table(tmp_path, "\n".join(("id,date,weight_kg,treatment,kind", *rows)))
    with pytest.warns(InputWarning, match=r"taken as stopped: 4\."):
        import_patients(records, path)
    assert import_patients(records, path) == ImportCounts(0, 0, 0)
    ends = [[each.end for each in records.course.of(records.patients.with_id(n).key).treatments] for n in "12"]
    assert ends == [[JUNE, None], [None, None]]


def test_a_table_of_weights_stops_no_treatment_that_is_on_record_or_ran_beside_the_next(records, tmp_path):
    records.course.treat(added(records, 1), "Metformin", JANUARY)
    known = records.patients.search()[0].identity.patient_id
    text = f"""id,date,weight_kg,treatment,treatment_start
        {known},{MARCH},90,Metformin,
        {known},{JUNE},89,Semaglutide,
        2,{MARCH},90,Metformin,{JANUARY}
        2,{JUNE},89,Semaglutide,{JANUARY}"""
    import_patients(records, table(tmp_path, text))
    ends = [[each.end for each in records.course.of(patient.key).treatments] for patient in records.patients.search()]
    assert ends == [[None, None], [None, None]]


@pytest.mark.parametrize("operation", ["Sleeve gastrectomy", "RYGB", "Gastric band", "Bariatric surgery"])
def test_an_operation_is_not_stopped_by_a_later_drug_in_a_table_without_kinds(in_folder, tmp_path, operation):
    text = f"id,date,weight_kg,treatment\n1,{MARCH},90,{operation}\n1,{JUNE},85,Semaglutide"
    import_patients(in_folder, table(tmp_path, text))
    assert [each.end for each in in_folder.course.of(in_folder.patients.with_id("1").key).treatments] == [None, None]


def test_outcomes_count_five_percent_exactly(records):
    for number, (before_kg, after_kg) in enumerate([(121, 115), (106, 100.7)]):
        records.course.weigh(key := added(records, number), before_kg, ago(95))
        records.course.treat(key, "Drug", ago(95))
        records.course.weigh(key, after_kg)
    assert records.agenda.outcomes()[0].past == {5: 1, 10: 0, 15: 0}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,date,weight_kg\n1,03/04/2026,90", "Row 2: The date '03/04/2026' can be read two ways"),
        ("id,date,weight\n1,2026-03-04,190", "with no unit"),
        ("id,weight_kg\n1,90", "Row 2: A weight needs its date"),
        ("id,name\n1,Ann Synthetic\n1,Bo Other", "Row 3: The name differs"),
        ("id,name\n1,Ann Synthetic\n,Bo Other", "Row 3: The patient ID is missing"),
        ("id,date,weight_kg\n1,2026-03-04,90\n1,2026-03-04,91", "Row 3: This patient has another weight"),
        ("id,dob\n1,2020-03-04", "adults only"),
    ],
)
def test_a_faulty_table_adds_nothing(records, tmp_path, text, cause):
    with pytest.raises(InputError, match=f"patients.csv: .*{cause}.* Nothing was imported"):
        import_patients(records, table(tmp_path, text))
    assert records.patients.search() == []


def test_unlikely_weights_in_a_table_are_named_and_can_be_confirmed(records, tmp_path):
    path = table(tmp_path, "id,date,weight_kg\n1,2026-01-04,97\n1,2026-01-11,96\n1,2026-02-04,69")
    with pytest.raises(UncheckedRowsError, match=r"others: 4\."):
        import_patients(records, path)
    assert import_patients(records, path, is_checked=True).weights == 3


def test_a_patient_is_not_doubled_by_a_lost_zero_nor_made_of_a_footer(records, tmp_path):
    import_patients(records, table(tmp_path, TABLE))
    path = table(tmp_path, "id,name,dob\n7,Zoe\xa0Synthetic,1985-03-24\nEnd of list")
    with pytest.warns(InputWarning, match="left out: 3"), pytest.raises(UncheckedRowsError, match="another ID: 2"):
        import_patients(records, path)


def test_a_table_in_a_clinics_own_words_that_repeats_a_stopped_treatment(records, tmp_path):
    header = "MRN,Date,Weight (lbs),Medication,Kind,Dose,Stop date,Goal weight (lbs),Language\n"
    days = ("2026-01-12", "2026-03-02", "2026-04-13")
    rows = (f"1,{day},220,Orlistat,Medication,120 mg,2026-03-02,198,Spanish\n" for day in days)
    path = table(tmp_path, header + "".join(rows))
    assert [import_patients(records, path).treatments for _ in range(2)] == [1, 0]
    care = records.course.care_of(records.patients.with_id("1").key)
    assert care.course.treatments == (
        Treatment("Orlistat", JANUARY, "drug", ((JANUARY, "120 mg"),), datetime.date(2026, 3, 2)),
    )
    assert (care.language, care.course.goal.value) == ("es", pytest.approx(89.81, abs=0.01))


def test_a_tables_next_date_is_kept_by_an_early_contact_and_replaces_none_that_staff_set(records, tmp_path):
    rows = (f"1,{ago(40)},90,{ago(10)}", f"1,{ago(13)},89,", f"2,{ago(5)},90,{ago(-20)}", f"3,{ago(5)},90,{ago(-20)}")
    path = table(tmp_path, "\n".join(("id,date,weight_kg,next_date", *rows)))
    import_patients(records, path)
    keys = [records.patients.with_id(each).key for each in "123"]
    assert [records.course.care_of(key).next_date for key in keys] == [None, ago(-20), ago(-20)]
    records.course.book(keys[1], ago(-3))
    records.course.book(keys[2], None)
    import_patients(records, path)
    assert [records.course.care_of(key).next_date for key in keys] == [None, ago(-3), None]


def test_other_rooms_save_during_an_import_and_lose_nothing(records, tmp_path, monkeypatch):
    monkeypatch.setattr("bodyscan_gui.records.course_import._PATIENTS_A_TURN", 1)
    key = added(records, 2)
    path = table(tmp_path, f"id,date,weight_kg\n1,{ago(9)},90\n2,{ago(9)},95")

    def cancel(share, step):
        raise Cancelled

    def meanwhile(share, step):
        if share == 0.75:
            records.course.treat(key, "Diet", ago(9))
            raise Cancelled

    with pytest.raises(Cancelled):
        import_patients(records, path, progress=cancel)
    assert records.patients.find("1") is None
    assert import_patients(records, path, progress=meanwhile).weights == 2
    course = records.course.of(key)
    assert (course.treatments[0].name, course.weighings[0].weight_kg) == ("Diet", 95)


@pytest.mark.parametrize("clinic", ["folder", "server"], indirect=True)
def test_a_doubled_records_course_moves_and_counts_once(clinic):
    records = clinic("Staff")
    kept, doubled = added(records, 1, None), added(records, 2)
    for key, start in ((kept, MARCH), (doubled, JANUARY)):
        records.course.treat(key, "Diet", start, goal_kg=80 if key == doubled else None)
    for key, weight_kg, day in ((doubled, 100, JANUARY), (doubled, 95, MARCH), (kept, 96, MARCH), (kept, 88, JUNE)):
        records.course.weigh(key, weight_kg, day)
    records.course.book(doubled, ago(-7))
    with pytest.raises(InputError, match=f"different weights on {MARCH}"):
        records.course.move(doubled, kept)
    records.course.weigh(doubled, 96, MARCH)
    records.course.move(doubled, kept)
    care = records.course.care_of(kept)
    assert (care.course.loss.total_pct, care.course.goal.value, care.course.height_cm) == (12, 80, 170)
    assert care.next_date == ago(-7)
    assert records.course.of(doubled) == Course()
    assert records.agenda.outcomes()[0].patients == 1


def test_weigh_ins_go_out_as_fhir_and_a_removed_or_replaced_one_is_withdrawn(records, tmp_path):
    def exported():
        export_fhir(records, tmp_path / "all.json", overwrite=True)
        _, *entries = Bundle.model_validate_json((tmp_path / "all.json").read_text()).entry
        return {
            each.resource.id: (each.resource.status, getattr(each.resource.valueQuantity, "value", 0))
            for each in entries
        }

    key = added(records, 1)
    records.course.weigh(key, 96, JANUARY)
    records.course.weigh(key, 93.5, MARCH)
    first = exported()
    assert list(first.values()) == [("final", 96), ("final", 93.5)]
    records.course.remove_weigh_in(key, MARCH)
    assert exported() == dict(zip(first, [("final", 96), ("entered-in-error", 0)], strict=True))
    records.visits.add(taped("Synthetic 1", "1", 95, 110), JANUARY)
    assert {exported()[each] for each in first} == {("entered-in-error", 0)}


def test_salvage_keeps_a_course(tmp_path):
    records = Records(tmp_path / "records", "R. Okafor")
    import_patients(records, table(tmp_path, TABLE))
    visit = records.visits.add(taped("Zoë Synthetic", "007", 98, 110, age_y=None), JUNE)
    records.course.advise(visit.record.id, Advice("Words", TODAY), "fr")
    restore_backup(records.folder / "records.sqlite", data_dir=tmp_path / "again", salvage=True)
    again = Records(tmp_path / "again")
    assert again.course.care_of(visit.patient.key) == records.course.care_of(visit.patient.key)
    assert (again.agenda.lists(), again.agenda.outcomes()) == (records.agenda.lists(), records.agenda.outcomes())


def test_a_course_is_audited_backed_up_and_deleted(tmp_path, cheap_key):
    records = Records(tmp_path / "records", "R. Okafor")
    key = added(records, 1)
    records.course.weigh(key, 96.25, JANUARY)
    records.course.treat(key, "Rarezumab", JANUARY, dose="7 mg", notes="A private note")
    trail = " ".join(each.action for each in records.audit.trail(key))
    assert "Entered a treatment on 2026-01-12 Entered a weigh-in of 2026-01-12" in trail
    records.backups.write(tmp_path / "all.bodyscan", PASSPHRASE)
    restore_backup(tmp_path / "all.bodyscan", PASSPHRASE, tmp_path / "again")
    assert Records(tmp_path / "again").course.of(key) == records.course.of(key)

    added(records, 2)
    records.keep_up()
    assert b"A private note" in bytes_in(records.folder)
    records.delete_patient(key)
    assert not any(text in bytes_in(records.folder).lower() for text in (b"rarezumab", b"a private note"))


@pytest.mark.parametrize("clinic", ["folder", "server"], indirect=True)
def test_staff_follow_a_course_but_only_an_administrator_exports_everybodys(clinic, tmp_path):
    staff = clinic("Staff")
    import_patients(staff, table(tmp_path, TABLE))
    key = staff.patients.with_id("007").key
    staff.course.weigh(key, 97, JUNE)
    staff.course.stop(key, "Semaglutide", JUNE)
    staff.course.book(key, TODAY)
    assert [each.state for each in staff.agenda.lists().today] == ["Expected"]
    clinician = clinic("Clinician")
    clinician.course.of(key)
    assert [(each.staff, each.action) for each in clinician.audit.trail(key)[:2]] == [
        ("Clinician", "Opened the record"),
        ("Staff", "Set the next date"),
    ]
    with pytest.raises(InputError, match="Only an administrator"):
        export_courses(clinician, tmp_path / "all.csv")
    assert export_courses(clinic("Administrator"), tmp_path / "all.csv") == 2

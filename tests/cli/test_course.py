import csv
import datetime
from pathlib import Path

from tests.records.clinic import pages_of

HERE = "--data-dir clinic"
TAPED = "analyze --sex female --height 166 --tape waist_iliac_cm=115"


def test_a_course_from_the_first_visit_to_the_outcomes(bodyscan):
    patient, soon = f"--patient 7 {HERE}", datetime.date.today() + datetime.timedelta(28)
    assert bodyscan(f"{TAPED} --age 1985-03-24 --weight 110 --date 2026-01-12 --out first {patient}").code == 0
    assert bodyscan(f"records treat --treatment Semaglutide --date 2026-01-12 --dose 1mg {patient}").code == 0
    assert "Goal 93.5 kg" in bodyscan(f"records goal --lose 15 {patient}").out
    bodyscan(f"records weigh --weight 69 --date 2026-02-12 {patient}").assert_refused("too far")
    bodyscan(f"records weigh --weight 96 --patient 8 {HERE}").assert_refused("No patient has the ID")
    weighed = bodyscan(f"records weigh --weight 238lb --date 2026-04-13 {patient}").out
    assert "Flag: Under 5 % lost at 13 weeks." in weighed
    assert bodyscan(f"records outcomes --out outcomes.csv {HERE}").code == 0
    three, six, *_ = csv.DictReader(Path("outcomes.csv").read_text().splitlines())
    assert [three[name] for name in ("months", "patients", "mean_loss_pct")] == ["3", "1", "1.86"]
    assert (six["patients"], six["lost_to_follow_up"]) == ("1", "1")
    assert "overdue\tUnnamed patient (ID 7)\t2026-07-12\tNo date" in bodyscan(f"records today {HERE}").out

    second = f"{TAPED} --weight 96.3 --out second --language de --next-date {soon} {patient}"
    assert bodyscan(second, "--words", "Weiter so!", "--address", "Hauptstraße 1").code == 0
    progress = pages_of(Path("second/report.pdf"))[0]
    assert all(text in progress for text in ("13,7 kg abgenommen", "geb. 24.03.1985", "Weiter so!", "Hauptstraße 1"))
    assert f"Next date: {soon}" in bodyscan(f"records show {patient}").out

    assert bodyscan(f"export --weights --out weights.csv {HERE}").out == "Wrote weights.csv: 1 patient\n"
    assert bodyscan("records add --patient 9 --height 5ft8 --data-dir other").out == "Added Unnamed patient (ID 9)\n"
    assert "New weights: 3" in bodyscan("records import-patients weights.csv --data-dir other").out
    assert bodyscan("records move-course --patient 7 --to 9 --data-dir other").code == 0
    in_pounds = "records weigh --patient 9 --data-dir other --units us --weight"
    bodyscan(f"{in_pounds} 212").assert_refused("with its unit")
    assert "30.5 lb lost since 12 Jan 2026" in bodyscan(f"{in_pounds} 212lb").out


def test_a_report_without_records_has_the_language_and_the_birth_date(bodyscan):
    assert bodyscan(f"{TAPED} --age 1985-03-24 --weight 110 --language es --out es").code == 0
    assert "nacimiento: 24 mar 1985" in pages_of(Path("es/report.pdf"))[0]
    bodyscan(f"{TAPED} --weight 110 --language xx --out xx").assert_refused("The language must be one of")

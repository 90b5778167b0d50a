import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sqlalchemy.exc import DBAPIError

from bodyscan_gui.core.measured import Measurement
from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.provenance import FileIdentity
from bodyscan_gui.core.views import View
from bodyscan_gui.errors import InputError
from bodyscan_gui.pipeline.analysis import analyze
from bodyscan_gui.records.contents import Contents, Form
from bodyscan_gui.records.images import FiledPicture
from bodyscan_gui.segmentation.faces import head_box
from tests.records.clinic import (
    JANUARY,
    JUNE,
    MARCH,
    again,
    made_by,
    named,
    pages_of,
    sign,
    stored_bytes,
    taped,
)

JPEG = b"JFIF\0"


def test_a_visit_reopens_whole(records, photographed):
    visit_id = records.visits.add(photographed, JANUARY).record.id
    opened = again(records).visits.open(visit_id)
    result = opened.result
    assert opened.record.date == JANUARY
    for name in ("patient", "values", "messages", "model_version"):
        assert getattr(result, name) == getattr(photographed, name)
    np.testing.assert_array_equal(result.fit.shape, photographed.fit.shape)
    np.testing.assert_array_equal(result.fit.covariance, photographed.fit.covariance)
    np.testing.assert_array_equal(result.body.vertices_m, photographed.body.vertices_m)
    for stored, original in zip(result.fit.views, photographed.fit.views, strict=True):
        np.testing.assert_array_equal(stored.view.mask, original.view.mask)
        np.testing.assert_array_equal(stored.keypoints.points_px, original.keypoints.points_px)
        assert (stored.view.kind, stored.view.focal_px) == (original.view.kind, original.view.focal_px)


def test_stored_images_have_no_face_and_no_exif(records, photographed):
    view = photographed.fit.views[0].view
    head, photo = head_box(view.mask), view.photo.copy()
    stripes = np.where(np.arange(head.height) // 4 % 2, 255, 0)[:, None, None]
    photo[head.window] = np.where(view.mask[head.window][..., None], stripes, photo[head.window])
    draft = records.visits.start()
    draft.save(Contents(Form.of(photographed.patient, JANUARY), [FiledPicture.of(replace(view, photo=photo))]))
    with records.database.reading() as db:
        image = Image.open(io.BytesIO(db.exec_driver_sql("SELECT jpeg FROM images").fetchone()[0]))
    assert not image.getexif()
    assert np.array(image)[head.window][view.mask[head.window]].std() < 0.25 * stripes.std()
    waist = np.s_[head.top + 3 * head.height : head.top + 4 * head.height, head.left : head.right]
    assert np.abs(np.array(image)[waist].astype(int) - photo[waist]).mean() < 2


def test_a_stored_image_follows_its_corrected_outline_and_never_shows_the_room(records, photographed):
    view = photographed.fit.views[0].view
    photo = view.photo.copy()
    photo[:90, :90] = np.where(np.arange(90) // 4 % 2, 255, 0)[:, None, None]
    draft, form, stored = records.visits.start(), Form.of(photographed.patient, JANUARY), []
    for mask in (np.zeros_like(view.mask), view.mask):
        draft.save(Contents(form, [FiledPicture(replace(view, photo=photo, mask=mask), "one picture")]))
        with records.database.reading() as db:
            stored.append(
                np.array(Image.open(io.BytesIO(db.exec_driver_sql("SELECT jpeg FROM images").fetchone()[0])), int)
            )
    assert max(np.abs(np.diff(each[:90, :90], axis=0)).max() for each in stored) < 10
    before, after = (np.abs(each - photo)[view.mask].mean() for each in stored)
    assert after < before / 2


@pytest.mark.parametrize("keep", [False, True])
def test_images_go_at_signing_unless_the_clinic_keeps_them(records, photographed, keep):
    records.signing.keeps_images = keep
    visit_id = records.visits.add(photographed).record.id
    records.keep_up()
    assert JPEG in stored_bytes(records)
    pages = pages_of(sign(records, visit_id, include_photos=True))
    views = [each.view for each in records.visits.open(visit_id).contents.views]
    assert [view.photo is not None for view in views] == [keep, keep]
    assert any("Faces are covered" in page for page in pages) is keep
    assert (JPEG in stored_bytes(records)) is keep


def test_an_image_of_another_visit_is_a_doubt_even_after_that_one_dropped_it(records, photographed):
    first = records.visits.add(photographed, JANUARY)
    assert first.result.status is Status.OK
    sign(records, first.record.id)
    second = records.visits.add(named(photographed, "Tom Reed", "T-1"))
    (doubt,) = [each for each in second.result.messages if each.status is Status.REVIEW]
    assert doubt.code == "image_reused"
    assert "12 January 2026" in doubt.text
    with pytest.raises(InputError, match="image_reused"):
        records.signing.sign(second.record.id)


def test_signing_freezes_and_amending_makes_a_revision(records):
    visit_id = records.visits.add(taped(weight_kg=72), JANUARY).record.id
    pdf = sign(records, visit_id)
    assert all("Signed by R. Okafor" in page and "12 January 2026" in page for page in pages_of(pdf))
    for attempt in (
        lambda: records.visits.replace_result(visit_id, taped()),
        lambda: records.visits.discard(visit_id),
        lambda: records.visits.set_date(visit_id, MARCH),
        lambda: sign(records, visit_id),
    ):
        with pytest.raises(InputError, match="is signed"):
            attempt()
    for statement in ("revisions SET summary = NULL", "parts SET data = ''", "audit SET staff = ''"):
        with pytest.raises(DBAPIError, match="stay"), records.database.writing() as db:
            db.exec_driver_sql(f"UPDATE {statement}")

    records.audit.staff = "Dr Ito"
    records.visits.amend(visit_id, "The weight was mistyped")
    records.visits.replace_result(visit_id, taped(weight_kg=70))
    assert records.visits.get(visit_id).summary.patient.weight_kg == 72
    sign(records, visit_id)
    visit = records.visits.get(visit_id)
    assert (visit.summary.patient.weight_kg, visit.state) == (70, "Signed by Dr Ito, revision 2")
    assert records.signing.report(visit_id, 1) == pdf
    assert records.visits.open(visit_id, 1).result.patient.weight_kg == 72
    assert [(entry.staff, entry.action) for entry in reversed(records.audit.trail(visit.patient_key))] == [
        ("R. Okafor", "Started the visit"),
        ("R. Okafor", "Signed revision 1"),
        ("Dr Ito", "Started revision 2"),
        ("Dr Ito", "Edited the visit"),
        ("Dr Ito", "Signed revision 2"),
    ]


def test_an_amendment_stays_with_its_patient_and_can_be_discarded(records):
    records.visits.add(taped("Tom Reed", "T-1"))
    visit_id = records.visits.add(taped()).record.id
    sign(records, visit_id)
    records.visits.amend(visit_id, "A slip")
    with pytest.raises(InputError, match="somebody else"):
        records.visits.replace_result(visit_id, taped("Tom Reed", "T-1"))
    records.visits.discard(visit_id)
    assert records.visits.get(visit_id).state == "Signed by R. Okafor"


def test_nobody_signs_namelessly_or_unseen(records):
    visit = records.visits.add(taped()).record
    with pytest.raises(InputError, match="Nobody is named"):
        again(records).signing.sign(visit.id)
    records.visits.replace_result(visit.id, taped(weight_kg=90))
    with pytest.raises(InputError, match="Somebody else has just changed"):
        records.signing.sign(visit.id, stamp=visit.stamp)


def test_a_moved_visit_takes_the_right_name_sex_and_age(records):
    tom = records.visits.add(taped("Tom Reed", "T-1", sex="male", age_y=60), JANUARY).patient
    wrong = records.visits.add(taped(), JANUARY)
    sign(records, wrong.record.id)
    records.visits.set_measurements(wrong.record.id, [Measurement("dxa", "fat_pct", 24)])
    moved = records.visits.move(wrong.record.id, tom.key)
    assert replace(moved.result.patient, measured=()) == taped("Tom Reed", "T-1", sex="male", age_y=60).patient
    assert moved.result.values == analyze(moved.result.patient, []).values
    assert (moved.record.state, moved.record.measurements[0].value) == ("Revision 2, unsigned", 24)
    assert not records.visits.of(wrong.patient.key)
    assert "Moved the visit of 2026-01-12" in records.audit.trail(wrong.patient.key)[0].action
    with pytest.raises(InputError, match="not been signed"):
        records.signing.report(wrong.record.id)
    assert "Tom Reed" in pages_of(sign(records, wrong.record.id))[0]


def test_two_people_on_one_draft_both_keep_their_work(records):
    visit = records.visits.add(taped()).record
    mine, theirs = records.visits.resume(visit), again(records).visits.resume(visit)
    for draft, weight_kg, is_copy in ((mine, 71, False), (theirs, 72, True), (mine, 73, False)):
        result = taped(weight_kg=weight_kg)
        assert draft.save(Contents(Form.of(result.patient, visit.date), (), result)).was_copied is is_copy
    assert [each.summary.patient.weight_kg for each in records.visits.of(visit.patient_key)] == [73, 72]


def test_a_late_save_does_not_bring_a_deleted_patient_back(records):
    opened = records.visits.add(taped())
    draft = records.visits.resume(opened.record)
    records.delete_patient(opened.patient.key)
    with pytest.raises(InputError, match="was deleted"):
        draft.save(opened.contents)
    assert not records.patients.search()


def test_a_scans_body_is_kept_and_never_refitted_without_the_scan(records, photographed):
    scanned = made_by(replace(photographed, fit=None), is_scan=True)
    opened = records.visits.add(scanned)
    np.testing.assert_array_equal(records.visits.open(opened.record.id).result.body.vertices_m, scanned.body.vertices_m)
    assert records.follow_up.recompute(opened.patient.key) == 0


def test_a_moved_visit_that_loses_its_calibration_needs_review(records, photographed):
    older = records.visits.add(taped("Eva Reed", "E-1", age_y=60)).patient
    wrong = records.visits.add(made_by(photographed, calibration=FileIdentity("Ward 9", "ab")))
    moved = records.visits.move(wrong.record.id, older.key).result
    assert (moved.provenance.calibration_name, moved.status) == ("", Status.REVIEW)
    assert "Ward 9" in moved.messages[-1].text


def test_moving_a_failed_visit_does_not_turn_it_into_a_tape_visit(records):
    older = records.visits.add(taped("Eva Reed", "E-1", age_y=60)).patient
    empty, draft = View("front", np.zeros((400, 300), bool)), records.visits.start()
    failed = analyze(taped().patient, [empty])
    draft.save(Contents(Form.of(failed.patient, draft.date), [FiledPicture.of(empty)], failed))
    assert records.visits.move(draft.visit_id, older.key).result.status is Status.FAILED


def test_a_height_unlike_the_nearest_visits_is_a_doubt_under_whichever_patient(records):
    def codes(opened):
        return [each.code for each in opened.result.messages if each.status is Status.REVIEW]

    def add(patient_id, height_cm, day):
        return records.visits.add(analyze(replace(taped(patient_id=patient_id).patient, height_cm=height_cm), []), day)

    first, short = add("A-1", 165, JANUARY), add("B-2", 156, JANUARY)
    assert codes(first) == codes(short) == codes(add("A-1", 161.5, MARCH)) == []
    slip = add("A-1", 156, JUNE)
    assert codes(slip) == codes(add("A-1", 175, JANUARY.replace(year=2025))) == ["height_changed"]
    assert codes(records.visits.move(slip.record.id, short.patient.key)) == []
    assert codes(records.visits.move(slip.record.id, first.patient.key)) == ["height_changed"]


def test_only_unsigned_visits_follow_a_correction_and_they_keep_their_doubts(records):
    signed = records.visits.add(taped(), JANUARY)
    sign(records, signed.record.id)
    short = analyze(replace(taped().patient, height_cm=156), [])
    unsigned, held = (records.visits.add(short, day).record for day in (MARCH, JUNE))
    key, identity = signed.patient.key, signed.patient.identity

    records.correct_patient(key, replace(identity, patient_id="B-2", birth_year=identity.birth_year - 1), held.id)
    assert records.visits.open(unsigned.id).result.patient == replace(short.patient, patient_id="B-2")
    records.correct_patient(key, replace(identity, sex=Sex.MALE), held.id)
    followed = records.visits.open(unsigned.id).result
    assert followed.values["fat_pct"] == analyze(replace(short.patient, sex="male"), []).values["fat_pct"]
    assert "height_changed" in [message.code for message in followed.messages]
    assert records.visits.get(held.id).stamp == held.stamp
    assert records.visits.open(signed.record.id).result.patient.sex is Sex.FEMALE

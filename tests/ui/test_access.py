"""Setting up, signing in, roles, the lock, and two rooms on one server."""

import pytest
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from bodyscan_gui.records.address import Address, point_at
from bodyscan_gui.records.store import Records
from bodyscan_gui.ui.access.accounts import AccountsDialog, WaitingForm
from bodyscan_gui.ui.records_pane.signed_report import SignedReport
from tests.records.clinic import bytes_in, pages_of, taped
from tests.ui.nurse import PASSWORD, STAFF, dialog, print_to, wait_until


def fill(nurse, *texts):
    form = dialog(WaitingForm)
    for box, text in zip(form.findChildren(QLineEdit), texts, strict=True):
        box.setText(text)
    nurse.click(form.confirm)
    wait_until(lambda: QApplication.activeModalWidget() is not form)


def test_the_first_run_protects_the_records_and_staff_get_their_roles(start, tmp_path):
    Records(tmp_path / "records").visits.add(taped())
    nurse = start(signs_in=False)
    window, page = nurse.window, nurse.window.curtain.page
    assert window.focusWidget() is page.name
    nurse.type(page.again, "short")
    assert not nurse.sign_in(STAFF, "short")
    assert "at least 10" in page.notice.text
    nurse.type(page.again, PASSWORD)
    nurse.sign_in()
    assert (len(page.key.text()), page.confirm.isEnabled()) == (39, False)
    key = page.key.text()
    nurse.work.door.lock()
    assert not page.key.text().strip()
    nurse.sign_in()
    assert page.key.text() == key
    nurse.click(page.kept)
    nurse.click(page.confirm)
    nurse.wait()
    assert b"Anna M" not in bytes_in(tmp_path / "records")
    assert window.today_pane.notice.text == window.notice.text == ""

    window.status.filing.menu.accounts.trigger()
    nurse.click((accounts := dialog(AccountsDialog)).add)
    fill(nurse, "Bo Lind", PASSWORD, PASSWORD)
    wait_until(lambda: [each.role for each in accounts.table.objects] == ["staff", "administrator"])
    accounts.accept()
    nurse.focus()
    nurse.press("Ctrl+Shift+L")
    assert nurse.sign_in("bo lind")
    window.new_visit()
    nurse.enter("female", "Maria Garcia", "M-1", age_y=41, height_cm=166, weight_kg=68, waist_iliac_cm=80)
    nurse.wait_for_result()
    nurse.go("report")
    wait_until(window.report_pane.sign_button.isEnabled)
    nurse.click(window.report_pane.sign_button)
    assert "Only a clinician" in window.notice.text
    window.open_sheet("settings")
    sheet = QApplication.activeModalWidget()
    assert [each.isEnabled() for each in (sheet.clinic_name, sheet.choices["units"])] == [False, True]
    sheet.close()
    window.show_patients()
    wait_until(lambda: window.records_pane.dossier)
    assert not window.records_pane.delete.isEnabled()
    window.records_pane._transfers._run(lambda records, _: records.backups.write(tmp_path / "b", PASSWORD), "", "")
    wait_until(lambda: "Only an administrator" in window.notice.text)

    Records(tmp_path / "records", STAFF, password=PASSWORD, upkeep=False).accounts.remove("Bo Lind")
    wait_until(lambda: window.curtain.is_drawn)
    assert not nurse.sign_in("Bo Lind")


def test_a_recovery_key_that_is_printed_to_a_file_is_its_owners_alone(start, tmp_path):
    nurse = start(signs_in=False)
    page, path = nurse.window.curtain.page, tmp_path / "key.pdf"
    nurse.type(page.again, PASSWORD)
    nurse.sign_in()
    nurse.answer(print_to(path))
    nurse.click(page.print_button)
    assert nurse.work.door.recovery_key in "".join(pages_of(path.read_bytes())[0].split())
    assert path.stat().st_mode & 0o777 == 0o600


def test_the_demo_needs_no_account_and_nothing_else_goes_without(start, tmp_path):
    nurse = start(signs_in=False)
    nurse.work.settings.inbox = tmp_path
    nurse.click(nurse.window.curtain.page.demo)
    nurse.wait_for_result()
    assert nurse.window.import_pane.inbox.isHidden()
    assert (nurse.window.curtain.is_drawn, nurse.window.notice.text) == (False, "")
    pane = nurse.window.records_pane
    assert not any(pane.findChild(QAction, name).isEnabled() for name in ("back_up", "restore"))
    nurse.enter(weight_kg="")
    nurse.wait_for_result()
    nurse.go("report")
    nurse.accept_doubts()
    assert "accepted by Demo user" in nurse.reads()
    nurse.click(nurse.window.status.filing.end_demo)
    assert nurse.window.curtain.is_drawn
    assert not (tmp_path / "records").exists()


@pytest.mark.parametrize("ends_typing", [False, True])
def test_a_name_typed_over_the_demo_leaves_nothing_of_it_for_whoever_signs_in(start, records, ends_typing):
    nurse = start(signs_in=False)
    nurse.click(nurse.window.curtain.page.demo)
    nurse.wait_for_result()
    nurse.form.name.setFocus()
    nurse.form.name.selectAll()
    QTest.keyClicks(nurse.form.name, "Anna Roth")
    nurse.press("Tab") if ends_typing else nurse.click(nurse.window.status.filing.end_demo)
    assert nurse.window.curtain.is_drawn
    assert nurse.sign_in()
    assert (nurse.form.patient_id.text(), nurse.work.visit.details.patient_id, nurse.work.visit.shots) == ("", "", [])


def test_photos_are_stored_from_the_moment_that_consent_is_ticked(nurse, demo):
    nurse.enter("female", "Maria Garcia", "M-1")
    nurse.drop(demo.photos[0])

    def has_photo():
        nurse.wait()
        (picture,) = nurse.work.archive.records().visits.open(nurse.work.filing.visit_id).contents.views
        return picture.view.photo is not None

    assert not has_photo()
    nurse.click(nurse.form.consent)
    assert has_photo()


def test_a_photo_waits_for_the_server_only_with_consent(start, tmp_path, postgres, demo):
    nurse, address = start(), Address.parse(postgres.new_database())
    nurse.window.status.filing.menu.moving.trigger()
    fill(nurse, str(address), address.owner, address.owner_password)
    assert nurse.sign_in()
    nurse.enter("female", "Maria Garcia", "M-1")
    nurse.wait()
    slot, outbox = nurse.work.filing.slot, nurse.work.archive.records().outbox

    def photo_waits():
        wait_until(lambda: slot.kept and slot.kept is not kept and slot.kept.shots)
        return b"JFIF" in outbox._box.decrypt((outbox.folder / slot.draft.token).read_bytes())

    postgres.stop()
    try:
        kept = None
        nurse.drop(demo.photos[0])
        assert not photo_waits()
        kept = slot.kept
        nurse.click(nurse.form.consent)
        assert photo_waits()
    finally:
        postgres.start()


def test_sign_asks_about_photos_that_were_never_stored_and_takes_a_refusal(nurse, records, demo):
    nurse.enter("female", "Anna Roth", "A-1", age_y=41, height_cm=166, weight_kg=68)
    nurse.work.masking.add_views("Photo", demo.views)
    nurse.wait_for_result()
    visit_id = nurse.work.filing.visit_id
    nurse.window.new_visit()
    nurse.work.filing.resume(visit_id)
    nurse.wait_for_result()
    nurse.go("report")
    wait_until(nurse.window.report_pane.sign_button.isEnabled)
    nurse.answer("They decline")
    nurse.click(nurse.window.report_pane.sign_button)
    nurse.click(dialog().confirm)
    dialog(SignedReport).accept()
    assert records.patients.with_id("A-1").photo_consent is False
    assert records.visits.get(visit_id).draft is None


def test_an_idle_screen_locks_and_the_work_is_there_afterwards(start, records, tmp_path):
    nurse = start(signs_in=False)
    nurse.work.settings.inbox = tmp_path
    assert nurse.sign_in()
    nurse.window.new_visit()
    assert nurse.window.import_pane.inbox.isVisible()
    nurse.enter("female", "Maria Garcia", "M-1", age_y=41, height_cm=166, weight_kg=68)
    nurse.click(nurse.form.consent)
    nurse.window.open_sheet("help")
    sheet = QApplication.activeModalWidget()
    nurse.work.door.idle.start(1)
    wait_until(lambda: nurse.window.curtain.is_drawn)
    nurse.focus()
    nurse.press("Ctrl+N")
    assert (sheet.isVisible(), nurse.form.isVisible()) == (False, False)
    nurse.work.door.idle.setInterval(600_000)
    assert not nurse.sign_in(STAFF, "a wrong guess")
    assert nurse.sign_in()
    assert (sheet.isVisible(), nurse.form.name.text(), nurse.form.consent.isChecked()) == (True, "Maria Garcia", True)
    sheet.close()
    assert nurse.work.archive.records().patients.with_id("M-1").photo_consent is True


def test_two_rooms_share_a_server_and_lose_nothing_while_it_is_away(start, tmp_path, postgres, demo):
    first, address = start(), Address.parse(postgres.new_database())
    first.window.status.filing.menu.moving.trigger()
    fill(first, str(address), address.owner, address.owner_password)
    assert first.sign_in()
    point_at(tmp_path / "other room", address)
    second = start("other room", signs_in=False)
    assert second.sign_in()
    second.window.show_patients()
    first.focus()
    first.enter("female", "Maria Garcia", "M-1", age_y=41, height_cm=166, weight_kg=68)
    wait_until(
        lambda: [each.identity.name for each in second.window.records_pane.patients.table.objects] == ["Maria Garcia"]
    )

    second.window.go_to(second.window.import_pane)
    postgres.stop()
    try:
        first.enter(weight_kg=69)
        second.focus()
        second.enter("male", "Tom Reed", "T-1", age_y=50, height_cm=180, weight_kg=90)
        second.drop(demo.masks[0])
        wait_until(
            lambda: "kept on this computer" in second.window.records_notice.text and second.work.visit.shots[0].view
        )
        second.work.door.lock()
        assert second.sign_in()
        assert second.window.close()
        second.work.door.leave_room()
        assert b"Tom Reed" not in bytes_in(tmp_path / "other room")
    finally:
        postgres.start()
    wait_until(lambda: not first.work.filing.problem)
    third = start("other room", signs_in=False)
    assert third.sign_in()
    wait_until(lambda: "now filed" in third.window.notice.text)
    records = first.work.archive.records()
    filed = [
        records.visits.open(visit.id).contents
        for each in records.patients.search()
        for visit in records.visits.of(each.key)
    ]
    assert sorted((each.form.typed["weight_kg"][:2], len(each.views)) for each in filed) == [("69", 0), ("90", 1)]
    first.focus()
    first.window.status.filing.menu.moving.trigger()
    first.click((form := dialog(WaitingForm)).confirm)
    wait_until(lambda: "other room" in form.notice.text and form.height() >= form.heightForWidth(form.width()))
    third.window.close()
    third.work.door.leave_room()
    fill(first)
    assert len(first.window.curtain.page.key.text()) == 39

"""Accounts and servers on the command line."""

import re
import subprocess
import sys

import pytest

from tests.records.clinic import PASSWORD, bytes_in

pytestmark = pytest.mark.usefixtures("cheap_passwords")
VISIT = "analyze --front front.png --side side.png --sex female --height 166 --weight 68 --age 41 --out out"


@pytest.mark.parametrize("is_shared", [False, True])
def test_each_role_is_held_to_its_limits(bodyscan, desk, request, is_shared):
    (desk / "password").write_text(PASSWORD)
    (desk / "typed on Windows").write_text(f"{PASSWORD}\r\n", "utf-16", newline="")

    def by(name, line, *more):
        return bodyscan(f"{line} --data-dir clinic --staff {name}", "--password-file", "typed on Windows", *more)

    visit = re.search(r"Filed as visit (\w+)", bodyscan(f"{VISIT} --patient A-1 --name Anna --data-dir clinic").out)[1]
    key = re.search(r"Recovery key: (\S+)", by("Ada", "records protect").out)[1]
    assert b"Anna" not in bytes_in(desk / "clinic")
    (desk / "key").write_text(key)
    assert by("Al", "records recover --recovery-key-file key").code == 0
    for name, role in (("Sam", "staff"), ("Cy", "clinician")):
        assert by("Al", f"records add-account {name} {role} --new-password-file password").code == 0
    if is_shared:
        assert by("Ada", "records to-server", "--server", request.getfixturevalue("postgres").new_database()).code == 0
    bodyscan("records list --data-dir clinic").assert_refused("protected")
    assert by("Sam", "records consent --patient A-1 yes").code == 0
    assert by("Sam", "records weigh --patient A-1 --weight 67 --date 2026-01-12").code == 0
    assert "Consent to photos: yes" in by("Cy", "records show --patient A-1").out
    by("Sam", f"records sign {visit}").assert_refused("Only a clinician")
    assert by("Cy", f"records sign {visit}").code == 0
    assert "Cy\tOpened the record" in by("Sam", "records audit --patient A-1").out
    for line in (
        "export --out all.csv",
        "backup --out all.bodyscan --passphrase-file password",
        "records accounts",
        "records remove-account Al",
        "records delete --patient A-1 --for-good",
    ):
        for name in ("Sam", "Cy"):
            by(name, line).assert_refused("Only an administrator")
        assert by("Ada", line).code == 0
    by("Al", "records list").assert_refused("wrong")
    assert "No entry" in by("Sam", "records audit --verify").out


def test_a_visit_says_when_its_photos_are_not_stored(bodyscan, desk):
    (desk / "password").write_text(PASSWORD)
    login = "--data-dir clinic --staff Ada --password-file password"
    visit = f"analyze --sex female --height 166 --weight 68 --age 41 --out out --overwrite --patient A-1 {login}"
    bodyscan(f"records protect {login}")
    assert "Only its outlines were stored" in bodyscan(f"{visit} --no-networks --front front.jpg").out
    bodyscan(f"records consent --patient A-1 yes {login}")
    again = bodyscan(f"{visit} --no-networks --front front.jpg").out
    assert "Filed as visit" in again
    assert "Only its outlines" not in again


def test_a_password_file_is_read_as_people_save_it(bodyscan, desk):
    def run(action, data):
        if data is not None:
            (desk / "password").write_bytes(data)
        return bodyscan(f"records {action} --data-dir clinic --staff Ada --password-file password")

    run("protect", None).assert_refused("No such file")
    run("protect", b"\r\n").assert_refused("is empty")
    assert run("protect", PASSWORD.encode()).code == 0
    for saved in (f"{PASSWORD}\n", f"\ufeff{PASSWORD}\r\n\r\n", f"{PASSWORD} \r\n"):
        assert run("accounts", saved.encode()).out == "Ada\tadministrator\n"


def test_no_command_or_window_loads_the_database_libraries_to_start():
    code = "import sys, bodyscan_gui.cli, bodyscan_gui.ui.app; print({'sqlalchemy', 'alembic'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"

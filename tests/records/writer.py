"""A process that saves and signs without pause, to be killed, starved of disk or run beside another."""

import hashlib
import itertools
import multiprocessing
import random
import time
from dataclasses import replace
from functools import partial

from bodyscan_gui.errors import InputError
from bodyscan_gui.records.contents import Contents, Form
from bodyscan_gui.records.errors import UnreachableError
from bodyscan_gui.records.folder import is_protected, points_at_server
from bodyscan_gui.records.images import FiledPicture
from bodyscan_gui.records.store import Records
from bodyscan_gui.report import pdf as reports
from bodyscan_gui.report.options import ReportOptions
from tests.records.clinic import PASSWORD

WEIGHTS_KG = (60, 61, 62)
_PDF_BYTES = 460_000


def opened(folder):
    """As the administrator, if there is one."""
    has_accounts = is_protected(folder) or points_at_server(folder)
    return Records(folder, "Writer", password=PASSWORD * has_accounts, upkeep=False)


def patiently(work, *given):
    """As the window does while the server is away."""
    while True:
        try:
            return work(*given)
        except UnreachableError:
            time.sleep(0.1)


def sign_once(records, visit_id, options):
    if records.visits.get(visit_id).draft:
        return records.signing.sign(visit_id, options)
    return records.signing.report(visit_id)


def write(folder, result, seed, confirm, visits=None, most_bytes=None, pause_s=0):
    """Each visit is saved three times and signed. Whatever has returned is confirmed on the pipe."""
    if most_bytes:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    rng, records = random.Random(seed), opened(folder)
    # Drawing would take most of the time, and the kills are meant to land in the saves.
    reports.report_bytes = lambda *_: rng.randbytes(_PDF_BYTES)
    options = ReportOptions(accepted_doubts=frozenset(each.code for each in result.messages), accepted_by="Writer")
    views = [FiledPicture(each.view, "") for each in result.fit.views]
    confirm.send("ready")
    try:
        for number in itertools.islice(itertools.count(), visits):
            draft = records.visits.start()
            views = [replace(each, fingerprint=rng.randbytes(16).hex()) for each in views]
            for weight_kg in WEIGHTS_KG:
                patient = replace(result.patient, patient_id=f"P{number % 7}", weight_kg=weight_kg)
                contents = Contents(Form.of(patient, draft.date), views, replace(result, patient=patient))
                patiently(partial(draft.save, photo_consent=True), contents)
                confirm.send((draft.visit_id, weight_kg, None))
                time.sleep(pause_s)
            pdf = patiently(sign_once, records, draft.visit_id, options)
            confirm.send((draft.visit_id, WEIGHTS_KG[-1], hashlib.sha256(pdf).digest()))
    except InputError as error:
        confirm.send(str(error))


class Writer:
    def __init__(self, folder, result, seed, **options):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__])
        self._confirmations, confirm = context.Pipe(duplex=False)
        self.process = context.Process(target=write, args=(folder, result, seed, confirm), kwargs=options)
        self.process.start()
        confirm.close()
        assert self._confirmations.recv() == "ready"
        self.refusal = ""

    def kill_after(self, seconds):
        self._confirmations.poll(60 * (seconds > 0.2))  # On a busy computer, no writer would get to its first save.
        time.sleep(seconds)
        self.process.kill()

    def confirmed(self):
        """Once it has ended: for each visit, the last weight that it confirmed and the digest of any PDF."""
        visits = {}
        while True:
            try:
                message = self._confirmations.recv()
            except (EOFError, OSError):
                self.process.join()
                return visits
            if isinstance(message, str):
                self.refusal = message
            else:
                visits[message[0]] = message[1:]


def check(folder, confirmed):
    """The records open, are sound, and hold all that was confirmed, and no visit is half written."""
    records = opened(folder)
    with records.database.reading() as db:
        if db.dialect.name == "sqlite":
            assert db.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
            assert not db.exec_driver_sql("PRAGMA foreign_key_check").all()
        newest = db.exec_driver_sql("SELECT visit FROM revisions ORDER BY key DESC LIMIT 1").scalars().all()
    assert records.audit.verify() == []
    for visit_id in {*confirmed, *newest}:
        weight_kg, digest = confirmed.get(visit_id, (0, None))
        visit = records.visits.open(visit_id)
        assert visit.result.patient.weight_kg >= weight_kg
        assert visit.contents.form.typed["weight_kg"] == f"{visit.result.patient.weight_kg:g} kg"
        assert all((each.view.photo is None) == (visit.record.draft is None) for each in visit.contents.views)
        if digest or not visit.record.draft:
            assert digest in (None, hashlib.sha256(records.signing.report(visit_id)).digest())


def kill_many_times(folder, result, count):
    """Returns what was confirmed, and how many kills landed inside a transaction."""
    rng, confirmed, mid_transaction = random.Random(0), {}, 0
    for seed in range(count):
        writer = Writer(folder, result, seed)
        writer.kill_after(rng.uniform(0, 0.4))
        fresh = writer.confirmed()
        mid_transaction += (folder / "records.sqlite-journal").exists()
        check(folder, fresh)
        confirmed |= fresh
    check(folder, confirmed)
    return confirmed, mid_transaction


def starve_many_times(folder, result, count):
    """Each writer runs into a limit on the size of its files, a little above the database's."""
    rng, confirmed, path = random.Random(0), {}, opened(folder).database.path
    for seed in range(count):
        writer = Writer(folder, result, seed, most_bytes=path.stat().st_size + rng.randrange(1_200_000))
        confirmed |= (fresh := writer.confirmed())
        assert "disk is full" in writer.refusal
        check(folder, fresh)
    check(folder, confirmed)
    return confirmed


def write_side_by_side(folder, result, visits):
    writers = [Writer(folder, result, seed, visits=visits) for seed in range(2)]
    confirmed = writers[0].confirmed() | writers[1].confirmed()
    assert [writer.refusal for writer in writers] == ["", ""]
    check(folder, confirmed)
    return confirmed

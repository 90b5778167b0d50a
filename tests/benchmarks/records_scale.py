"""Time a large synthetic clinic, with five visits a patient, in a plain folder, a protected one and PostgreSQL.

python -m tests.benchmarks.records_scale [PATIENTS]

Every visit has a real result's form and summary. To spare the disk, only one in 25 also has its masks, fit and PDF,
and those are the ones that are opened.
"""

import datetime
import itertools
import random
import resource
import statistics
import struct
import sys
import tempfile
import time
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from bodyscan_gui.pipeline.analysis import analyze
from bodyscan_gui.records import chain, tables
from bodyscan_gui.records.contents import Contents
from bodyscan_gui.records.digests import SEALED, digest_of
from bodyscan_gui.records.exports.tables import export_visits
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.records.moving import move_to_server
from bodyscan_gui.records.packing import pack
from bodyscan_gui.records.patients import write_patient
from bodyscan_gui.records.protection import protect_records
from bodyscan_gui.records.store import Records
from bodyscan_gui.synthetic.demo import demo_visit
from tests.postgres import Postgres
from tests.records.clinic import PASSWORD, sign

_SYLLABLES = "an na ma ri el le to mü ler son ber ko wal ski chen li o ka for pa tel gar cía ng uy en".split()  # noqa: SIM905


def populate(records, result, count, rng):
    """Returns the patients' identities and keys, and the IDs of the whole visits."""
    template = records.visits.add(result).record
    sign(records, template.id)
    people, whole, rows = [], [], defaultdict(list)
    with records.database.writing() as db:
        signed = db.execute(tables.revisions.select()).one()._asdict()
        parts, link = [row._asdict() for row in db.execute(tables.parts.select())], chain.last_link(db)
        for number in range(count):
            name = " ".join("".join(rng.choices(_SYLLABLES, k=size)).title() for size in (2, 3))
            born = datetime.date(1940, 1, 1) + datetime.timedelta(rng.randrange(22_000))
            who = Identity(name, f"{100_000 + number}", "female", born)
            people.append((who, key := write_patient(db, None, who)))
            for at in range(5):
                visit_id, revision = uuid.uuid4().hex, 2 + 5 * number + at
                rows["visits"].append({"id": visit_id, "patient": key, "date": f"{2021 + at}-03-01", "stamp": 1})
                row = signed | {"key": revision, "visit": visit_id, "patient": key}
                if at == 4 and number % 5 == 0:
                    rows["parts"] += [part | {"revision": revision} for part in parts]
                    whole.append(visit_id)
                else:
                    row["part_digests"] = pack({})
                rows["revisions"].append(row | {"digest": digest_of(*(row[each.name] for each in SEALED[:-1]))})
                for _ in range(2):
                    rows["images"].append(image := {"revision": revision, "fingerprint": uuid.uuid4().hex})
                    for _ in range(2):
                        sketch = {axis: round(rng.gauss(0, 500)) for axis in "abcd"}
                        rows["sketches"].append(image | sketch | {"data": struct.pack("<4h120x", *sketch.values())})
                    entry = chain.linked(link, chain.now(), "Benchmark", "Edited the visit", key, visit_id, None)
                    rows["audit"].append(dict(zip(tables.audit.c.keys(), entry, strict=True)))
                    link = chain.Link(entry[0], entry[-1])
            if number % 500 == 0 or number == count - 1:
                for table in (each for each in tables.metadata.sorted_tables if each.name in rows):
                    db.execute(table.insert(), rows.pop(table.name))
    return people, whole


def report(label, work, inputs=(None,)):
    times, cpu = [], time.thread_time()
    for each in inputs:
        start = time.perf_counter()
        outcome = work(each)
        times.append(1000 * (time.perf_counter() - start))
    cpu_ms = 1000 * (time.thread_time() - cpu) / len(times)
    figures = f"median {statistics.median(times):9.1f} ms, slowest {max(times):9.1f} ms, own CPU {cpu_ms:9.1f} ms"
    print(f"  {label:32} {figures}", flush=True)
    return outcome


def measure(records, result, people, whole, rng):
    some, visits = [people.pop() for _ in range(30)], rng.choices(whole[: len(whole) // 2], k=30)
    typed = ["", "a", "zzz", *(who.name[:size] for who, _ in some for size in (1, 3, 30))]
    report("Search", records.patients.search, typed + [who.patient_id for who, _ in some])
    report("Likely duplicates", records.patients.likely_duplicates, [Identity(who.name) for who, _ in some])
    report("Open a visit with its PDF", lambda v: (records.visits.open(v), records.signing.report(v)), visits)
    report("A patient's history", records.follow_up.history, [key for _, key in some])
    new = records.course.add_patient(Identity(patient_id=uuid.uuid4().hex))
    records.patients.set_photo_consent(new.key, True)
    opened = records.visits.add(replace(result, patient=replace(result.patient, patient_id=new.identity.patient_id)))
    draft, form, (front, side) = records.visits.resume(opened.record), opened.contents.form, opened.contents.views
    report("Open a draft with its photos", records.visits.open, [draft.visit_id] * 30)
    typing = [Contents(replace(form, typed={"weight_kg": str(60 + at)}), (front, side)) for at in range(30)]
    report("Save a typed change", draft.save, typing)
    report("Save a result", draft.save, [opened.contents, replace(typing[0], result=opened.result)] * 15)
    fingerprints = [front.fingerprint, side.fingerprint]
    report("Check against other visits", lambda _: draft.checked(fingerprints, result), range(30))
    report("Daily backup", lambda _: records.backups.make_daily())
    report("Delete a patient", records.begin_deleting, [key for _, key in some])
    with ThreadPoolExecutor() as pool:
        rewriting = pool.submit(report, "Then rewrite every file", lambda _: records.finish_deleting())
        more = iter(lambda: None if wait([rewriting], timeout=0.2).done else rng.choice(typing), None)
        report("Save meanwhile", draft.save, itertools.chain(typing[:1], more))
    rewriting.result()


def main(count=10_000):
    rng, result, server = random.Random(0), analyze(*demo_visit()), Postgres(durable=True)
    with ExitStack() as cleaning:
        cleaning.callback(server.remove)
        folder = Path(cleaning.enter_context(tempfile.TemporaryDirectory()))
        records = Records(folder, "Benchmark", upkeep=False)
        people, whole = populate(records, result, count, rng)
        print(f"{count} patients, {5 * count} visits, {records.database.path.stat().st_size / 1e6:.0f} MB\nPlain")
        measure(records, result, people, whole, rng)
        report("Export as CSV", lambda _: export_visits(records, folder / "visits.csv"))
        report("Protect them and one backup", lambda _: protect_records(folder, "Benchmark", PASSWORD))
        print("Protected")
        records = report("Sign in", lambda _: Records(folder, "Benchmark", password=PASSWORD, upkeep=False))
        measure(records, result, people, whole, rng)
        report("Verify the audit trail", lambda _: records.audit.verify())
        report("Move to the server", lambda _: move_to_server(records, server.new_database()))
        print("PostgreSQL")
        measure(Records(folder, "Benchmark", password=PASSWORD), result, people, whole, rng)
        print(f"Peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""How exactly and how fast plans, targets and the explorer meet what is asked. All bodies here are synthetic.

Usage: python -m tests.benchmarks.simulation TABLES, where TABLES holds the ANSUR II and NHANES tables.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.quantities import LIMITS
from bodyscan_gui.errors import InputError
from bodyscan_gui.pipeline.tape import tape_only_result
from bodyscan_gui.simulation.library import read_library
from bodyscan_gui.simulation.plans import find_plan
from bodyscan_gui.simulation.population import ELEVEN, Peers, sample_of
from bodyscan_gui.simulation.reshaping import frame_cm
from bodyscan_gui.simulation.shipped_spaces import open_space
from bodyscan_gui.simulation.what_if import Target, refusal, simulate, target_range
from tests.simulation.people import TABLE_2, baseline_for, remeasured, trunk_girth_cm

PEOPLE_PER_SEX = 60
ROWS = 300
HEAD_COLUMNS = {
    "head_length_cm": "headlength_cm",
    "head_breadth_cm": "headbreadth_cm",
    "head_height_cm": "tragiontopofhead_cm",
}


def timed(times, call, *arguments):
    """The time that this thread computed, which another program's load does not change."""
    start = time.thread_time()
    answer = call(*arguments)
    times.append(1000 * (time.thread_time() - start))
    return answer


def report(title, values, unit):
    low, high = np.percentile(np.abs(values), [50, 99])
    print(f"{title:<58} median {low:7.3f}, 99th {high:7.3f}, worst {np.abs(values).max():7.3f} {unit}, n={len(values)}")


def people(nhanes, sex, rng):
    """NHANES's sizes, each with a random shape and the composition that a result would have."""
    for row in nhanes[nhanes.sex == sex[0].upper()].sample(PEOPLE_PER_SEX, random_state=0).itertuples():
        person = baseline_for(sex, row.height_cm, row.weight_kg, row.age_y, rng)
        yield type(person)(tape_only_result(person.patient), person.shape)


def plans_and_targets(nhanes):
    rng = np.random.default_rng(0)
    misses, other_tape, frames, plan_ms, refused = [], [], [], [], 0
    target_misses, target_ms = {"weight_kg": [], "waist_who_cm": []}, []
    for person in (each for sex in Sex for each in people(nhanes, sex, rng)):
        model, shapes = person.model, []
        for number, (sex, _, effects) in TABLE_2.items():
            if sex != person.patient.sex:
                continue
            if refusal(person, find_plan(number)):
                refused += 1
                continue
            what_if = timed(plan_ms, step, person, number)
            shapes.append(what_if.shape)
            for name, effect in effects.items():
                now, after = (remeasured(model, shape, name) for shape in (person.shape, what_if.shape))
                misses.append(100 * (after / now - 1) - effect)
            if (navel := "waist_navel_cm") in effects:
                bodies = what_if.now, what_if.after
                now, after = (trunk_girth_cm(b.vertices_m, b.faces, b.tapes_m[navel][0, 1]) for b in bodies)
                other_tape.append(100 * (after / now - 1) - effects[navel])
        for name, found in target_misses.items():
            for value in np.linspace(*target_range(person, name), 5):
                what_if = timed(target_ms, step, person, Target(name, value))
                shapes.append(what_if.shape)
                found.append(what_if.changes[name].after - value)
        now = frame_cm(model, model.points(person.shape))[0]
        frames += [10 * np.abs(frame_cm(model, model.points(shape))[0] - now).max() for shape in shapes]
    report("Plans: miss of each table entry", misses, "points")
    report("Plans: miss of the waist, by an independent tape", other_tape, "points")
    print(f"Plans withheld because they would end underweight: {refused}")
    report("Targets over the whole range: miss of weight", target_misses["weight_kg"], "kg")
    report("Targets over the whole range: miss of waist", 10 * np.array(target_misses["waist_who_cm"]), "mm")
    report("Largest change of height or of a bone", frames, "mm")
    report("A plan, with its mesh", plan_ms[1:], "ms")
    report("A target slider's step, with mesh and composition", target_ms[1:], "ms")


def step(person, goal):
    what_if = simulate(person, goal)
    assert what_if.after is not None
    return what_if


def explorer(name, rows):
    """Each row is a real person's measures."""
    space, found, linear, step_ms, component_ms, refused = open_space(name), [], [], [], [], 0

    def shown(scores):
        return space.measure(scores), space.mesh(scores)

    for asked in rows.to_dict("records"):
        try:
            values, _ = timed(step_ms, lambda asked: shown(space.with_measures(asked)), asked)
        except InputError:
            refused += 1
            continue
        plain = space.measure(space.measures.scores_for(asked))
        for misses, got in ((found, values), (linear, plain)):
            misses.append(max(10 * abs(got[each] - asked[each]) for each in asked if each.endswith("_cm")))
        timed(component_ms, lambda: shown(space.at_percentiles({1: 80})))
    report(f"{space.name}: worst miss of a length", found, "mm")
    report(f"{space.name}: the same by the linear map alone", linear, "mm")
    report(f"{space.name}: a measure slider's step", step_ms, "ms")
    report(f"{space.name}: a component slider's step", component_ms, "ms")
    print(f"{space.name}: refused {refused} of {len(rows)}")


def search(count):
    """All in one sex and age group, which is the worst case."""
    peers, rng = Peers(Sex.FEMALE, 40), np.random.default_rng(0)
    bodies = pd.DataFrame(sample_of(peers).traits)[list(ELEVEN)]
    inside = [bodies[name].between(low + 1, high - 1) for name, (low, high) in LIMITS.items() if name in bodies]
    bodies = bodies[np.all(inside, axis=0)]
    table = bodies.sample(count, replace=True, random_state=0) + rng.uniform(-0.3, 0.3, (count, 11))
    load_ms, search_ms = [], []
    with tempfile.TemporaryDirectory() as folder:
        table.round(1).assign(sex="F", age_y=45).to_csv(path := Path(folder) / "library.csv", index=False)
        library = timed(load_ms, read_library, path)
        tracemalloc.start()
        read_library(path)
        peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    for measures in bodies[:100].to_dict("records"):
        timed(search_ms, library.nearest, peers, measures)
    report(f"A search of {count:,} bodies", search_ms, "ms")
    print(f"Reading their table: {load_ms[0] / 1000:.2f} s, {peak_mb:.0f} MB at most")


def main(tables):
    nhanes = pd.read_csv(tables / "nhanes_2011_2018.csv.gz").dropna(subset=["height_cm", "weight_kg", "waist_iliac_cm"])
    ansur = pd.read_csv(tables / "ansur2.csv.gz")
    plans_and_targets(nhanes)
    for sex in Sex:
        rows = nhanes[nhanes.sex == sex[0].upper()].sample(ROWS, random_state=1)
        # The survey's waist is at the iliac crest; here it is only a realistic number to ask for.
        asked = {"stature_cm": rows.height_cm, "weight_kg": rows.weight_kg, "waist_who_cm": rows.waist_iliac_cm}
        explorer(str(sex), pd.DataFrame(asked))
    unseen = ansur.groupby("sex").tail(ROWS)
    explorer("head", pd.DataFrame({name: unseen[column] for name, column in HEAD_COLUMNS.items()}))
    for count in (10_000, 100_000):
        search(count)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""What the columns of a table of visits mean, however titled, and which unknown ones are too risky to ignore."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from functools import lru_cache
from statistics import median

import pandas as pd

from bodyscan_gui.core.patient import AGE_RANGE_Y, HEIGHT_RANGE_CM, WEIGHT_RANGE_KG, Condition
from bodyscan_gui.core.quantities import LIMITS, READINGS, TYPED_NAMES
from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.conditions import mentioned, parse_conditions
from bodyscan_gui.intake.tables import column_name, is_missing, title_of
from bodyscan_gui.intake.units import CM_PER_INCH, parse_answer

PICTURE_COLUMNS = {"front": ViewKind.FRONT, "side": ViewKind.SIDE, "side2": ViewKind.SIDE, "back": ViewKind.BACK}
DXA_COLUMN = "dxa"
VIDEO_COLUMN = "video"
VIEW_COLUMNS = (*PICTURE_COLUMNS, DXA_COLUMN, VIDEO_COLUMN)
"""In the order in which a row's views are fitted."""
SCAN_COLUMN = "scan"
CAPTURE_COLUMNS = (*VIEW_COLUMNS, SCAN_COLUMN)
DXA_OPTIONS = ("dxa_study", "dxa_box")
MEASURE_COLUMNS = ("height_cm", "weight_kg", *TYPED_NAMES, *READINGS)
_PATIENT_COLUMNS = ("id", "subject", "sex", "age_y", "conditions", "clothing", *Condition)
USED_COLUMNS = frozenset({*_PATIENT_COLUMNS, *MEASURE_COLUMNS, *CAPTURE_COLUMNS, *DXA_OPTIONS})
"""A new column is added here, and read in `ManifestRow`."""
BIRTH_COLUMN, DAY_COLUMN = "birth_date", "visit_date"
"""Together they stand in for the age."""

_UNITS = {"cm": "cm", "mm": "mm", "m": "m", "in": "in", "inch": "in", "inches": "in", "kg": "kg", "kgs": "kg"}
_UNITS |= {"lb": "lb", "lbs": "lb", "pounds": "lb", "st": "st", "stone": "st"}
_ANSWER_HINT = re.compile(r"_(y_n|yn|yes_no|no_yes|0_1|1_0|true_false|m_f|f_m|male_female|female_male)$")
_FILLERS = frozenset(
    {"is", "has", "of", "the", "at", "patient", "participant", "record", "current", "currently", "status", "present"}
    | {"photo", "picture", "pic", "image", "img", "mask", "file", "filename", "path", "view", "right"}
    | {"circumference", "circ", "girth", "body", "measured", "tape", "y", "yrs", "years", "surgery"}
)
_SPELLINGS = {"ht": "height", "stature": "height", "wt": "weight", "hips": "hip", "bust": "chest", "gender": "sex"}
_SPELLINGS |= {"umbilicus": "navel", "umbilical": "navel", "frontal": "front", "lateral": "side", "profile": "side"}
_SPELLINGS |= {"rear": "back", "clip": "video", "dexa": "dxa", "pregnant": "pregnancy", "edema": "oedema"}
_SPELLINGS |= {"clothes": "clothing"}
_OTHER_TITLES = {
    "body_mass": "weight_kg",
    "waist_iliac_crest": "waist_iliac_cm",
    "waist_who_midpoint": "waist_who_cm",
    "mid_upper_arm": "upper_arm_cm",
    "muac": "upper_arm_cm",
    "resistance_ohms": "resistance_ohm",
    "reactance_ohms": "reactance_ohm",
    "side_1": "side",
    "side1": "side",
    "side_2": "side2",
    "subject_id": "subject",
    "condition": "conditions",
    "amputee": "limb_loss",
    "amputation": "limb_loss",
    "birth_date": BIRTH_COLUMN,
    "birthdate": BIRTH_COLUMN,
    "dob": BIRTH_COLUMN,
    "date": DAY_COLUMN,
    "visit_date": DAY_COLUMN,
    "exam_date": DAY_COLUMN,
    "scan_date": DAY_COLUMN,
}
# Words that hint at a measure without saying enough, or in another language.
_HINTS = {"wc": "waist", "abdomen": "waist", "abdominal": "waist", "cintura": "waist", "hc": "hip", "cadera": "hip"}
_HINTS |= {"mass": "weight", "peso": "weight", "gewicht": "weight", "poids": "weight", "edad": "age", "alter": "age"}
_RANGES = {"height_cm": HEIGHT_RANGE_CM, "weight_kg": WEIGHT_RANGE_KG, "age_y": AGE_RANGE_Y, **LIMITS}
_LIGHTEST_GROUP_LB = 90
_PICTURE_FILE = r"(?i)\.(?:jpe?g|png|hei[cf]|avif|webp|tiff?|bmp|gif|dcm|obj|ply|stl|mp4|mov)\W?$"


def _words(name: str) -> tuple[frozenset[str], str]:
    """The words of a column's name that say what it holds, and its unit."""
    words = _ANSWER_HINT.sub("", name).split("_")
    kept = frozenset(_SPELLINGS.get(word, word) for word in words if word not in _FILLERS and word not in _UNITS)
    # "In" means inches only at the end: "height in cm".
    units = [_UNITS[word] for word in words if word in _UNITS and (word != "in" or word == words[-1])]
    return kept, units[-1] if units else ""


_BY_WORDS = {
    _words(title)[0]: str(name) for title, name in ({name: name for name in USED_COLUMNS} | _OTHER_TITLES).items()
}


@lru_cache(maxsize=4096)
def meaning(name: str) -> str:
    """`is_pregnant` is `pregnancy`, and `body_weight_lb` is `weight_kg`. An unknown name stays as it is."""
    words, unit = _words(name)
    found = _BY_WORDS.get(words, name)
    is_weight = unit in ("kg", "lb", "st")
    return found if not unit or (found in MEASURE_COLUMNS and is_weight == (found == "weight_kg")) else name


def with_units(table: pd.DataFrame) -> pd.DataFrame:
    """Give each bare number the unit that its column's title names, where that is not BodyScan's own."""
    for name in (name for name in MEASURE_COLUMNS if name in table):
        unit, own_unit = _words(column_name(title_of(table, name)))[1], name.rpartition("_")[2]
        if unit == own_unit or not (is_bare := table[name].str.fullmatch(r"[\d.,]*\d[\d.,]*( \d/\d)?")).any():
            continue
        if unit:
            table[name] = table[name].where(~is_bare, table[name] + " " + unit)
        elif not _is_plainly_metric(name, _typical(table[name][is_bare])):
            raise InputError(
                f"has a column {title_of(table, name)} with no unit: name it {name}, or put its unit in the title."
            )
    return table


def _is_plainly_metric(name: str, typical: float) -> bool:
    if name == "weight_kg":
        return typical < _LIGHTEST_GROUP_LB
    return name in READINGS or typical * CM_PER_INCH > _RANGES[name][1]


def _typical(column: pd.Series) -> float:
    """The median of the numbers that a column's cells start with; zero if it has none."""
    numbers = [
        float(found[0].replace(",", ".")) for cell in column[:1000] if (found := re.match(r"\d+([.,]\d+)?", cell))
    ]
    return median(numbers) if numbers else 0.0


def refuse_near_misses(
    table: pd.DataFrame, unused: Collection[str], given: Collection[str], has_pictures: bool
) -> None:
    """Refuse an unused column that seems to hold something which none of the `given` columns does."""
    for name in unused:
        cells = table[name][~table[name].map(is_missing).astype(bool)]
        if cells.empty:
            continue
        title = title_of(table, name)
        if names := _measures_meant(name, _typical(cells), given):
            raise InputError(
                f"has a column {title}: name it {' or '.join(names)}, with its values in that unit or with their own "
                "unit in each cell. If it holds something else, remove it."
            )
        lacks_pictures = has_pictures and not {"front", "side"} <= {*given}
        is_a_view = has_pictures and not _words(name)[0].isdisjoint(CAPTURE_COLUMNS) and meaning(name) not in given
        if (lacks_pictures or is_a_view) and cells.str.contains(_PICTURE_FILE).mean() > 0.5:
            raise InputError(
                f"has pictures in a column {title}: name it one of {', '.join(CAPTURE_COLUMNS)}, or remove it."
            )
        _refuse_hidden_condition(name, title, cells, given)


def _measures_meant(name: str, typical: float, given: Collection[str]) -> list[str]:
    known = sorted({word for each in (*MEASURE_COLUMNS, "age_y") for word in _words(each)[0]})
    words = {_HINTS.get(word, word) for word in _words(name.rstrip("0123456789"))[0]}
    words |= {alike for word in words if len(word) > 3 for alike in get_close_matches(word, known, 1, 0.8)}
    if words & {"fat", "lean", "muscle", "bone", "free", "birth", "change", "loss", "target", "goal", "ratio", "index"}:
        return []
    sites = {each: _words(each)[0] for each in ("age_y", *MEASURE_COLUMNS)}
    names = [each for each, site in sites.items() if site <= words or (words - {"left", "1", "2"} or {""}) <= site]
    if "waist" in words:
        names = [each for each in sites if each.startswith("waist")]
    if any(each in given for each in names):
        return []
    # The values may be in months, pounds, stones, inches or millimetres.
    scales = {"age_y": (1, 1 / 12), "weight_kg": (1, 0.454, 6.35)}
    return [
        each
        for each in names
        if any(
            _RANGES[each][0] <= typical * scale <= _RANGES[each][1] for scale in scales.get(each, (1, CM_PER_INCH, 0.1))
        )
    ]


def _refuse_hidden_condition(name: str, title: str, cells: pd.Series, given: Collection[str]) -> None:
    """In a question of another wording, or among remarks."""
    asked = _asked_by_title(name)
    for row, cell in cells.drop_duplicates().items():
        # "No" answers a title such as "not pregnant" the other way round.
        is_no = parse_answer(cell) is False and not re.search(r"(^|_)(not?|non)_?[a-z]", _ANSWER_HINT.sub("", name))
        found = ([] if is_no else asked) if asked else _possibly_stated(cell)
        for condition in found:
            if condition not in given:
                raise InputError(
                    f"seems to state {condition.label} in its column {title}, row {row}: put yes or no in a column "
                    f"{condition}."
                )


def _asked_by_title(name: str) -> list[Condition]:
    if "pregnancies" in name:  # A count of past ones.
        return []
    is_misspelt = get_close_matches(name.partition("_")[0], ("pregnant", "pregnancy"), 1, 0.8)
    return mentioned(name) or ([Condition.PREGNANCY] if is_misspelt else [])


def _possibly_stated(cell: str) -> Collection[Condition]:
    if not (conditions := mentioned(cell)) or re.search(_PICTURE_FILE, cell):
        return ()
    try:
        return parse_conditions(cell)
    except InputError:
        return conditions

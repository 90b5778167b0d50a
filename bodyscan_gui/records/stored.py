"""What the records store, apart from the engine's own classes, which may change freely.

These structs are the layout after the newest migration. A field may be added with a default. Any other change needs a
new migration, which rewrites what is stored.
"""

import datetime
from typing import Any

from msgspec import Struct, field

Array = Any


class StoredMessage(Struct):
    status: str
    code: str
    text: str
    """As it was shown, whatever becomes of the catalogue's wording."""
    key: str = ""
    arguments: dict[str, str] = field(default_factory=dict)


class StoredMeasurement(Struct):
    method: str
    name: str
    value: float


class StoredDicomPatient(Struct):
    name: str
    patient_id: str
    issuer: str
    birth_date: datetime.date | None


class StoredPatient(Struct):
    sex: str
    height_cm: float
    weight_kg: float | None
    age_y: float | None
    name: str
    patient_id: str
    tape_cm: dict[str, float]
    conditions: list[str]
    clothing: str | None = None
    readings: dict[str, float] = field(default_factory=dict)
    measured: list[StoredMeasurement] = field(default_factory=list)
    ancestry: str | None = None
    dicom: StoredDicomPatient | None = None


class StoredIdentity(Struct):
    name: str
    patient_id: str
    sex: str | None
    birth_date: datetime.date | None
    birth_year: float | None


class StoredForm(Struct):
    identity: StoredIdentity
    typed: dict[str, str]
    conditions: list[str]
    hide_sensitive: bool | None
    clothing: str | None = None
    measured: list[StoredMeasurement] = field(default_factory=list)
    ancestry: str | None = None


class StoredEstimate(Struct, omit_defaults=True):
    value: float
    low: float
    high: float
    source: str = "estimated"
    method: str = ""


class StoredFile(Struct):
    name: str
    digest: str


class StoredProvenance(Struct):
    built_in_version: str
    predictor_version: str
    is_scan: bool
    body_model: StoredFile | None
    calibration: StoredFile | None
    trained_model: StoredFile | None
    trained_names: list[str]
    second_opinion: str
    calibrated_measures: bool = True
    calibrated_composition: bool = False


class StoredEvidence(Struct):
    shape: Array
    gradient: Array
    information_root: Array
    change_root: Array
    girths: list[str]
    girth_slopes: Array
    weight_slope: Array
    set_up: dict[str, dict[str, float]]


class StoredNumbers(Struct):
    """A summary without its evidence, which takes most of the time to read and serves only comparisons."""

    patient: StoredPatient
    provenance: StoredProvenance
    messages: list[StoredMessage]
    values: dict[str, StoredEstimate]
    view_kinds: list[str]
    lenses: list[int]
    estimated: dict[str, StoredEstimate] = field(default_factory=dict)


class StoredSummary(StoredNumbers):
    evidence: StoredEvidence | None = None


class StoredKeypoints(Struct):
    points_px: Array
    spread_px: Array
    faces_right: bool


class StoredView(Struct):
    kind: str
    mask: Array
    focal_px: float | None
    keypoints: StoredKeypoints | None
    messages: list[StoredMessage]
    mm_per_px: float | None
    taken: datetime.date | None = None
    bare: list[str] | None = None
    turn_deg: float | None = None


class StoredPicture(Struct):
    view: StoredView
    fingerprint: str


class StoredViewFit(Struct):
    view: StoredView
    keypoints: StoredKeypoints
    silhouette: Array
    iou: float
    contour_px: Array
    gap_mm: Array
    nearest_vertex: Array
    part: Array
    parameters: Array
    units_per_px: float
    lying: Array
    lying_px: Array = None


class StoredFit(Struct):
    shape: Array
    covariance: Array
    views: list[StoredViewFit]
    energies: list[dict[str, float]]
    converged: bool = True


class StoredScan(Struct):
    sex: str
    vertices_m: Array
    fat_pct: float
    coverage: float
    doubts: list[StoredMessage]


class StoredBody(Struct):
    vertices_m: Array
    faces: str
    """The key of the faces in the table `files`."""
    tapes_m: dict[str, Array]


class StoredMethod(Struct):
    """Each file by its name, and its key in the table `files`."""

    calibration: StoredFile | None = None
    model: StoredFile | None = None
    body_model: StoredFile | None = None
    weight_check: bool = True
    lost: list[str] = field(default_factory=list)


class StoredWeighing(Struct):
    date: datetime.date
    weight_kg: float
    is_weigh_in: bool


class StoredTreatment(Struct):
    name: str
    start: datetime.date
    kind: str | None
    doses: list[tuple[datetime.date, str]]
    end: datetime.date | None


class StoredGoal(Struct):
    date: datetime.date
    name: str
    value: float


class StoredCourse(Struct):
    """As a signed report showed it."""

    weighings: list[StoredWeighing]
    treatments: list[StoredTreatment]
    goal: StoredGoal | None
    height_cm: float | None

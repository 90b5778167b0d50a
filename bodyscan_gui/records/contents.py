"""What one revision of a visit holds, and how it is written and read."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from sqlalchemy import select

from bodyscan_gui.core.bodies import ScannedBody
from bodyscan_gui.core.measured import Measurement
from bodyscan_gui.core.patient import Ancestry, Clothing, Condition, Patient
from bodyscan_gui.core.quantities import QUANTITIES
from bodyscan_gui.core.results import Result
from bodyscan_gui.fitting.fit import Fit
from bodyscan_gui.followup.summary import Summary
from bodyscan_gui.records.database import Connection, add_missing
from bodyscan_gui.records.digests import read_parts, write_revision
from bodyscan_gui.records.identity import Identity, birth_year_from
from bodyscan_gui.records.images import FiledPicture, with_photo, write_images
from bodyscan_gui.records.packing import pack, unpack
from bodyscan_gui.records.shared_files import pack_body, pack_method, unpack_body, unpack_method
from bodyscan_gui.records.stored import StoredFit, StoredForm, StoredPicture, StoredScan, StoredSummary
from bodyscan_gui.records.tables import learned_names, recomputed, revisions
from bodyscan_gui.support.arrays import Pixels

if TYPE_CHECKING:
    from bodyscan_gui.pipeline.method import Method


@dataclass(frozen=True)
class Form:
    """What staff typed, whole or not."""

    identity: Identity
    typed: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The text of `age_y`, `height_cm`, `weight_kg` and any tape measure."""
    conditions: frozenset[Condition] = frozenset()
    hide_sensitive: bool | None = None
    """None leaves the patient's standing wish as it is."""
    clothing: Clothing | None = None
    measured: tuple[Measurement, ...] = ()
    ancestry: Ancestry | None = None

    @classmethod
    def of(cls, patient: Patient, day: datetime.date, birth_date: datetime.date | None = None) -> "Form":
        birth_date = birth_date or (patient.dicom.birth_date_at(patient.age_y, day) if patient.dicom else None)
        identity = Identity(
            patient.name, patient.patient_id, patient.sex, birth_date, birth_year_from(patient.age_y, day)
        )
        values = {"age_y": patient.age_y, "height_cm": patient.height_cm, "weight_kg": patient.weight_kg}
        typed = {
            name: f"{value:.10g}" if name == "age_y" else f"{value:.10g} {name.rpartition('_')[2]}"
            for name, value in (values | dict(patient.tape_cm) | dict(patient.readings)).items()
            if value is not None
        }
        return cls(identity, typed, patient.conditions, None, patient.clothing, patient.measured, patient.ancestry)


@dataclass(frozen=True, eq=False)
class Contents:
    form: Form
    views: Sequence[FiledPicture] = ()
    result: Result | None = None
    """Of exactly this form and these views; None while there is none."""
    scanned: ScannedBody | None = None
    """Of a 3D scan, which stands in place of views. It is kept even while the form gives no result."""
    method: "Method | None" = None
    """Of the last result that the revision had. It is read, and never written."""


def write_contents(
    db: Connection, visit_id: str, revision: int, patient_key: str, contents: Contents, *, needs_consent: bool = False
) -> None:
    """With `needs_consent`, no new photo is stored until the patient's consent is on their record."""
    result, pictures = contents.result, contents.views
    learned = result.values.keys() - QUANTITIES.keys() if result else ()
    add_missing(db, learned_names, [{"name": name} for name in learned])
    db.execute(recomputed.delete().where(recomputed.c.revision == revision))
    write_images(db, visit_id, revision, pictures, needs_consent)
    bare = without_photos(contents)
    fit = result and result.fit and _with_photos(result.fit, [None] * len(result.views))
    parts = {
        "views": pack(bare, list[StoredPicture]),
        "fit": pack(fit, StoredFit | None),
        "body": pack_body(db, result.body if result else None),
        "scan": pack(contents.scanned or (result and result.scanned), StoredScan | None),
    }
    if result:
        parts["method"] = pack_method(db, result)
    summary = result and pack(Summary.of(result), StoredSummary)
    write_revision(db, revision, parts, form=pack(contents.form, StoredForm), summary=summary, patient=patient_key)


def without_photos(contents: Contents) -> list[FiledPicture]:
    """With what only their photos could show: bare skin, and the doubts that the fit's own views have."""
    # It brings SciPy and OpenCV, which commands that only read would wait for.
    from bodyscan_gui.segmentation.bare_skin import with_bare_zones

    result, pictures = contents.result, contents.views
    views = result.views if result and result.fit else [with_bare_zones(each.view) for each in pictures]
    return [FiledPicture(replace(a, photo=None), b.fingerprint) for a, b in zip(views, pictures, strict=False)]


def read_contents(db: Connection, revision: int) -> Contents:
    form, stored = db.execute(select(revisions.c.form, revisions.c.summary).filter_by(key=revision)).one()
    parts = read_parts(db, revision, "views", "scan", "method", "fit", "body")
    pictures = unpack(parts["views"], list[StoredPicture], list[FiledPicture])
    pictures = [with_photo(db, revision, each) for each in pictures]
    scanned = unpack(parts["scan"], StoredScan | None, ScannedBody | None)
    summary: Summary | None = stored and unpack(stored, StoredSummary, Summary)
    method = unpack_method(db, parts["method"], summary.provenance if summary else None)
    result = None
    if summary:
        fit = unpack(parts["fit"], StoredFit | None, Fit | None)
        body = unpack_body(db, parts["body"], summary, fit and fit.shape)
        fit = fit and _with_photos(fit, [each.view.photo for each in pictures])
        made = summary.patient, summary.provenance, summary.messages, summary.values
        result = Result(*made, body, fit, scanned=scanned, method=method, estimated=summary.estimated)
        result = replace(result, evidence=summary.evidence)
    return Contents(unpack(form, StoredForm, Form), pictures, result, scanned, method)


def _with_photos(fit: Fit, photos: Sequence[Pixels | None]) -> Fit:
    pairs = zip(fit.views, photos, strict=True)
    return replace(fit, views=tuple(replace(each, view=replace(each.view, photo=photo)) for each, photo in pairs))

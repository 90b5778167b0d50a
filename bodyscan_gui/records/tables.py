"""The tables as they are today, in a file and on a server alike. docs/architecture.md says how to add one.

Backups, salvage, deletion, moves and the server's grants all follow from `metadata`.
"""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from bodyscan_gui.records.roles import Role

metadata = MetaData()


def belongs_to(name: str, parent: str, **options: Any) -> Column[Any]:
    """A column whose row is deleted with its parent, such as `patients.key`."""
    return Column(name, ForeignKey(parent, ondelete="CASCADE"), nullable=False, **options)


settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    info={"written_by": Role.ADMINISTRATOR},
)

staff = Table("staff", metadata, Column("name", Text, primary_key=True))
"""The names that were picked in records of format 1. Nothing adds to it."""

patients = Table(
    "patients",
    metadata,
    Column("key", Text, primary_key=True),
    Column("patient_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("sex", Text),
    Column("birth_date", Text),
    Column("birth_year", Double),
    Column("hide_sensitive", Boolean, nullable=False, server_default=false()),
    Column("id_key", Text, unique=True),
    Column("name_key", Text, nullable=False),
    Column("search_text", Text, nullable=False),
    Column("touched", Text, nullable=False),
    Column("photo_consent", Boolean),
    Index("patients_by_name", "name_key"),
    Index("patients_to_search", "touched", "search_text"),
)

visits = Table(
    "visits",
    metadata,
    Column("id", Text, primary_key=True),
    belongs_to("patient", "patients.key"),
    Column("date", Text, nullable=False),
    Column("stamp", Integer, nullable=False),
    # By which a draft knows its own save, if the server's answer to it was lost.
    Column("saved_by", Text),
    Index("visits_by_patient", "patient", "date"),
    Index("visits_by_date", "date"),
)

revisions = Table(
    "revisions",
    metadata,
    Column("key", Integer, primary_key=True),
    belongs_to("visit", "visits.id"),
    Column("number", Integer, nullable=False),
    # Its own, so that a revision signed under the wrong name goes when that patient does.
    belongs_to("patient", "patients.key"),
    Column("reason", Text, nullable=False, server_default=""),
    Column("signed_by", Text),
    Column("signed_at", Text),
    Column("form", LargeBinary, nullable=False),
    Column("summary", LargeBinary),
    Column("part_digests", LargeBinary),
    Column("digest", LargeBinary),
    UniqueConstraint("visit", "number"),
    Index("revisions_by_patient", "patient"),
    Index("revisions_by_signing", "signed_at"),
)

# The bulky parts lie apart, so that lists and trends read none of them.
parts = Table(
    "parts",
    metadata,
    belongs_to("revision", "revisions.key", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

recomputed = Table(
    "recomputed",
    metadata,
    belongs_to("revision", "revisions.key", primary_key=True),
    Column("summary", LargeBinary, nullable=False),
    Column("shape", LargeBinary, nullable=False),
    Column("body", LargeBinary),
    Column("digest", LargeBinary),
)

images = Table(
    "images",
    metadata,
    # Its order says which visit had a picture first.
    Column("key", Integer, primary_key=True),
    belongs_to("revision", "revisions.key"),
    Column("fingerprint", Text, nullable=False),
    Column("outline", Text),
    Column("digest", LargeBinary),
    Column("jpeg", LargeBinary),
    UniqueConstraint("revision", "fingerprint"),
    Index("images_by_fingerprint", "fingerprint"),
)

sketches = Table(
    "sketches",
    metadata,
    Column("revision", Integer, nullable=False),
    Column("fingerprint", Text, nullable=False),
    *(Column(name, Integer, nullable=False) for name in "abcd"),
    Column("data", LargeBinary, nullable=False),
    ForeignKeyConstraint(["revision", "fingerprint"], ["images.revision", "images.fingerprint"], ondelete="CASCADE"),
    Index("sketches_by_picture", "fingerprint", "revision"),
    Index("sketches_to_search", *"abcd"),
)

measurements = Table(
    "measurements",
    metadata,
    belongs_to("visit", "visits.id", primary_key=True),
    Column("method", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Double, nullable=False),
)

pacs_queue = Table(
    "pacs_queue",
    metadata,
    belongs_to("revision", "revisions.key", primary_key=True),
    Column("state", Text, nullable=False),
    # When it was sent or refused, or is next tried.
    Column("at", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("problem", Text, nullable=False),
    Index("pacs_queue_by_state", "state", "at"),
)

# The observations that have gone out as FHIR. A discarded visit's must be withdrawn too, so `visit` is no foreign key.
fhir_exported = Table(
    "fhir_exported",
    metadata,
    Column("visit", Text, primary_key=True),
    belongs_to("patient", "patients.key"),
    Column("observations", Text, nullable=False),
    Index("fhir_exported_by_patient", "patient"),
)

# What many revisions share, such as a calibration.
files = Table(
    "files",
    metadata,
    Column("key", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
    Column("digest", LargeBinary),
    info={"only_added_to": True},
)

# The measures that calibrations have added, so that an export knows its columns without reading every visit.
learned_names = Table("learned_names", metadata, Column("name", Text, primary_key=True), info={"only_added_to": True})

# `chain` explains the last three columns. An entry outlives its patient and visit, so neither is a foreign key.
audit = Table(
    "audit",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("at", Text, nullable=False),
    Column("staff", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("patient", Text),
    Column("visit", Text),
    Column("blanked", LargeBinary),
    Column("digest", LargeBinary, nullable=False),
    Column("link", LargeBinary, nullable=False),
    Index("audit_by_patient", "patient"),
    Index("audit_by_visit", "visit"),
    info={"only_added_to": True},
)

# What was deleted, until every file is rid of it too.
erasures = Table(
    "erasures",
    metadata,
    Column("key", Text, primary_key=True),
    Column("identities", LargeBinary),
    info={"written_by": Role.ADMINISTRATOR},
)


weigh_ins = Table(
    "weigh_ins",
    metadata,
    belongs_to("patient", "patients.key", primary_key=True),
    Column("date", Text, primary_key=True),
    Column("weight_kg", Double, nullable=False),
    Index("weigh_ins_by_date", "date"),
)

treatments = Table(
    "treatments",
    metadata,
    belongs_to("patient", "patients.key", primary_key=True),
    Column("start", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("kind", Text),
    # JSON: each dose's first day and its text.
    Column("doses", Text, nullable=False),
    Column("stopped", Text),
    Column("notes", Text, nullable=False),
)

# What is known of a patient, or arranged with them, outside a visit.
care = Table(
    "care",
    metadata,
    belongs_to("patient", "patients.key", primary_key=True),
    Column("height_cm", Double),
    Column("language", Text),
    Column("goal_date", Text),
    Column("goal_name", Text),
    Column("goal_value", Double),
    Column("booked_on", Text),
    Column("next_date", Text),
)

advice = Table(
    "advice",
    metadata,
    belongs_to("revision", "revisions.key", primary_key=True, autoincrement=False),
    Column("words", Text, nullable=False),
    Column("next_date", Text),
    Column("language", Text, nullable=False),
)

# `course_rows.follow_changes` derives these two, so that lists and outcomes read no visit.
outcomes = Table(
    "outcomes",
    metadata,
    belongs_to("patient", "patients.key", primary_key=True),
    Column("treatment", Text, primary_key=True),
    Column("months", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("due", Text, nullable=False),
    Column("closes", Text, nullable=False),
    Column("loss_pct", Double),
    Index("outcomes_to_count", "treatment", "months", "due", "closes", "loss_pct", "name"),
    info={"derived": True},
)

due = Table(
    "due",
    metadata,
    belongs_to("patient", "patients.key", primary_key=True),
    Column("is_booked", Boolean, nullable=False),
    Column("date", Text, nullable=False),
    Index("due_by_date", "date", "patient"),
    info={"derived": True},
)


def patient_columns() -> list[Column[Any]]:
    """The columns by which rows other than visits belong to a patient."""
    return [
        key.parent
        for table in metadata.sorted_tables
        for key in table.foreign_keys
        if key.column is patients.c.key and table not in (visits, revisions) and not table.info.get("derived")
    ]

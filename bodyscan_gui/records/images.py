"""Working images: kept with faces covered, and known again by their fingerprints."""

import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from sqlalchemy import bindparam, exists, select

from bodyscan_gui.core.views import View
from bodyscan_gui.records.database import Connection
from bodyscan_gui.records.digests import require_sealed, with_digest
from bodyscan_gui.records.repeats import keep_sketches
from bodyscan_gui.records.settings import read_setting
from bodyscan_gui.records.tables import images, patients, revisions, visits

_JPEG_QUALITY = 92
_CONSENT = select(patients.c.photo_consent).join(visits).where(visits.c.id == bindparam("visit"))
_OF_VISIT = (
    select(images.c.key, images.c.revision, images.c.fingerprint, images.c.outline, images.c.jpeg.is_not(None))
    .join(revisions)
    .where(revisions.c.visit == bindparam("visit"))
)


@dataclass(frozen=True, eq=False)
class FiledPicture:
    view: View
    fingerprint: str
    """Of the picture as it came, before any correction. It outlives the picture."""
    is_withheld: bool = False
    """It was a photo, which did not reach the records for want of consent."""

    @classmethod
    def of(cls, view: View) -> "FiledPicture":
        return cls(view, view.fingerprint)


def covered_jpeg(view: View) -> bytes | None:
    """Made from bare pixels, so it has no EXIF. `View.photo` itself is never written."""
    if view.photo is None:
        return None
    from bodyscan_gui.segmentation.faces import cover_faces

    file = io.BytesIO()
    Image.fromarray(cover_faces(view)).save(file, "JPEG", quality=_JPEG_QUALITY)
    return file.getvalue()


def _outline_tag(view: View) -> str:
    """What is covered depends on the outline, so each JPEG is filed with the one that it was made for."""
    return f"{zlib.crc32(np.packbits(view.mask).data):08x}"


def write_images(
    db: Connection, visit_id: str, revision: int, pictures: Sequence[FiledPicture], needs_consent: bool
) -> None:
    """A picture is encoded again only when its mask has changed. An amendment copies its visit's."""
    wanted = {each.fingerprint: each.view for each in pictures}
    withheld = {each.fingerprint: _outline_tag(each.view) for each in pictures if each.is_withheld}
    rows = sorted(db.execute(_OF_VISIT, {"visit": visit_id}), key=lambda row: row.revision != revision)
    filed = {row.fingerprint: row.key for row in rows if row.revision == revision}
    if gone := [key for name, key in filed.items() if name not in wanted]:
        db.execute(images.delete().where(images.c.key.in_(gone)))
    consent = db.scalar(_CONSENT, {"visit": visit_id}) if wanted else None
    may_store = not needs_consent if consent is None else consent
    if consent is False:
        # The visit may have come from another record. What was signed there stays, in case the move was a slip.
        db.execute(images.update().filter_by(revision=revision).values(jpeg=None))
    for name, view in wanted.items():
        # Without the photo at hand, any earlier copy will do.
        tag = None if view.photo is None else _outline_tag(view)
        earlier = next(
            (row for row in rows if row.fingerprint == name and row[-1] and tag in (None, row.outline)), None
        )
        if name in filed and (earlier.revision == revision if earlier else tag is None):
            continue
        jpeg = None
        if earlier and consent is not False:
            jpeg = db.scalar(select(images.c.jpeg).where(images.c.key == earlier.key))
        elif tag and may_store:
            jpeg = covered_jpeg(view)
        outline = earlier.outline if earlier else tag or withheld.get(name)
        image = with_digest(images, fingerprint=name, jpeg=jpeg, outline=outline)
        if name in filed:
            db.execute(images.update().where(images.c.key == filed[name]), image)
        else:
            db.execute(images.insert(), image | {"revision": revision})
            keep_sketches(db, revision, name, view)


def with_photo(db: Connection, revision: int, picture: FiledPicture) -> FiledPicture:
    query = select(images.c.jpeg, images.c.digest).filter_by(revision=revision, fingerprint=picture.fingerprint)
    row = db.execute(query).first()
    if row is None or row.jpeg is None:
        return picture
    require_sealed(picture.fingerprint, *row)
    pixels = np.array(Image.open(io.BytesIO(row.jpeg)))
    return FiledPicture(replace(picture.view, photo=pixels), picture.fingerprint)


def had_photos(db: Connection, revision: int) -> bool:
    is_photo = images.c.outline.is_not(None) | images.c.jpeg.is_not(None)
    return bool(db.scalar(select(exists().where(images.c.revision == revision, is_photo))))


def keeps_images(db: Connection) -> bool:
    return read_setting(db, "keep_images") == "1"


def drop_images_unless_kept(db: Connection, visit_id: str, revision: int) -> None:
    """At signing, which settles whose visit it is."""
    if db.scalar(_CONSENT, {"visit": visit_id}) is False:
        of_visit = select(revisions.c.key).filter_by(visit=visit_id)
        db.execute(images.update().where(images.c.revision.in_(of_visit)).values(jpeg=None))
    elif not keeps_images(db):
        db.execute(images.update().filter_by(revision=revision).values(jpeg=None))

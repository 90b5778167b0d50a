"""What a camera records beside the picture. Editors write these tags in any type."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from PIL import ExifTags, Image

from bodyscan_gui.core.views import FULL_FRAME_DIAGONAL_MM
from bodyscan_gui.support.files import DAMAGE

_Tag = ExifTags.Base
_FOCAL_35MM_RANGE = (10, 200)
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class CameraTags:
    focal_share: float | None
    """The focal length over the picture's diagonal, unless a crop or a digital zoom leaves it in doubt."""
    taken: date | None

    @classmethod
    def of(cls, image: Image.Image) -> "CameraTags":
        tags = _tags(image)
        taken = _moment(tags, "%Y:%m:%d", 10)
        return cls(_focal_share(tags, image.size), taken.date() if taken else None)


def capture_stamp(image: Image.Image) -> tuple[datetime | None, str]:
    """When the picture was taken, by the camera's clock, and the camera's model."""
    tags = _tags(image)
    camera = " ".join(_text(tags.get(_Tag.Model) or "").replace("\0", " ").split())
    return _moment(tags, "%Y:%m:%d %H:%M:%S", 19), camera


def upright(image: Image.Image) -> Image.Image:
    """Apply the orientation tag. `ImageOps.exif_transpose` also writes every tag anew, and fails on an odd one."""
    image.load()  # Some formats turn themselves as they load, and drop the tag.
    method = _UPRIGHT.get(round(_number(_tags(image).get(_Tag.Orientation))))
    return image if method is None else image.transpose(method)


def _tags(image: Image.Image) -> dict[int, Any]:
    tags: dict[int, Any] = {}
    with suppress(*DAMAGE, OSError, SyntaxError):
        exif = image.getexif()
        tags = {tag: exif.get(tag) for tag in (_Tag.Orientation, _Tag.Model)}
        tags |= exif.get_ifd(ExifTags.IFD.Exif)
    return tags


def _number(value: Any) -> float:
    """Zero, which EXIF uses for unknown, where the value is no number."""
    value = value[0] if isinstance(value, tuple | bytes) and value else value
    with suppress(TypeError, ValueError, ZeroDivisionError):
        return number if math.isfinite(number := float(value)) else 0.0
    return 0.0


def _focal_share(tags: dict[int, Any], size: tuple[int, int]) -> float | None:
    focal_mm = _number(tags.get(_Tag.FocalLengthIn35mmFilm))
    shot = [_number(tags.get(tag)) for tag in (_Tag.ExifImageWidth, _Tag.ExifImageHeight)]
    was_cropped = min(shot) > 0 and not math.isclose(max(shot) / min(shot), max(size) / min(size), rel_tol=0.01)
    # Some makers count a digital zoom in the focal length and others do not, so the fit finds it instead.
    was_zoomed = _number(tags.get(_Tag.DigitalZoomRatio)) > 1.01
    if was_cropped or was_zoomed or not _FOCAL_35MM_RANGE[0] <= focal_mm <= _FOCAL_35MM_RANGE[1]:
        return None
    return focal_mm / FULL_FRAME_DIAGONAL_MM


def _text(value: Any) -> str:
    return (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip()


def _moment(tags: dict[int, Any], layout: str, length: int) -> datetime | None:
    """The tag DateTime is no guide: it says when the file was last edited."""
    for stamp in filter(None, map(tags.get, (_Tag.DateTimeOriginal, _Tag.DateTimeDigitized))):
        with suppress(ValueError):
            return datetime.strptime(_text(stamp)[:length].replace("-", ":").replace("/", ":"), layout)
    return None

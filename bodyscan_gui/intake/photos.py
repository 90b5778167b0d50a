"""Photos and ready-made masks, from whatever a camera or an editor saved."""

import io
import logging
import math
import struct
import warnings
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import cv2
import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.colour import is_linear, to_eight_bits, to_full_range, to_srgb, without_alpha
from bodyscan_gui.intake.exif import CameraTags, upright
from bodyscan_gui.intake.silhouettes import find_silhouette
from bodyscan_gui.support.arrays import Mask, Pixels
from bodyscan_gui.support.files import DAMAGE, FilePath

WORKING_SIDE_PX = 1600
"""The longer side that larger photos are reduced to: about 1.4 mm of the patient to a pixel."""
MAX_MEGAPIXELS = 120
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".heic", ".heif", ".avif", ".webp", ".tif", ".tiff", ".bmp", ".gif")
"""For file dialogs only: a file's content decides how it is read."""

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "AVIF", "HEIF")
_RAW_SUFFIXES = (".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".raf", ".orf", ".rw2", ".pef", ".srw")
_JPEG_END = b"\xff\xd9"

Image.preinit()  # Else the first JPEG or PNG loads every one of Pillow's readers.
pi_heif.register_heif_opener()
# Pillow starts to warn at 89 megapixels, which is within our own limit, and warns of odd tags that nothing here needs.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")
# tifffile logs the file's name, which is often the patient's.
logging.getLogger("tifffile").disabled = True


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: Pixels
    """At working resolution."""
    focal_px: float | None = None
    """In working pixels, where the camera recorded it."""
    mask: Mask | None = None
    """The person, when the picture is a ready-made mask and not a photograph."""
    taken: date | None = None
    """The day of capture, where the camera recorded it."""
    is_upright: bool = False
    """Whether staff have turned it, so that it is outlined as it lies."""

    def turned(self, quarter_turns: int, by_staff: bool = False) -> "Photo":
        """Anticlockwise."""
        pixels = np.ascontiguousarray(np.rot90(self.pixels, quarter_turns))
        mask = None if self.mask is None else np.ascontiguousarray(np.rot90(self.mask, quarter_turns))
        return replace(self, pixels=pixels, mask=mask, is_upright=by_staff)


def read_photo(path: FilePath) -> Photo:
    """Read a picture as upright sRGB at working resolution, or raise an `InputError` that says why not."""
    pixels, alpha, tags = decode_picture(Path(path))
    focal_px = tags.focal_share and tags.focal_share * math.hypot(*pixels.shape[:2])
    return replace(photo_from_pixels(pixels, focal_px, alpha), taken=tags.taken)


def decode_picture(path: Path) -> tuple[Pixels, NDArray[np.uint8] | None, CameraTags]:
    """Upright sRGB with any opacity, uncropped, and reduced only if it is twice the working size or more."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.format == "TIFF":
                _seek_main_page(image, path)
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise Image.DecompressionBombError
            pixels, alpha = _decode(image, path)
            tags = CameraTags.of(image)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path.name} has more than {MAX_MEGAPIXELS} megapixels: save a smaller copy.") from None
    except UnidentifiedImageError:
        if path.suffix.lower() in _RAW_SUFFIXES:
            raise _raw_file(path) from None
        raise InputError(f"{path.name} is not a JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP or GIF picture.") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
    except (*DAMAGE, OSError, SyntaxError, struct.error, cv2.error) as error:
        raise InputError(f"{path.name} is damaged or incomplete: copy it from the camera again.") from error
    return pixels, alpha, tags


def photo_from_pixels(pixels: Pixels, focal_px: float | None = None, alpha: NDArray[np.uint8] | None = None) -> Photo:
    """Make a photo of upright sRGB pixels of any size, such as a webcam's frame."""
    if pixels.ndim != 3 or pixels.shape[2] != 3 or pixels.dtype != np.uint8 or not pixels.size:
        raise InputError("A photo must be an array of 8-bit values: rows by columns by red, green and blue.")
    pixels, mask = np.ascontiguousarray(pixels if alpha is None else without_alpha(pixels, alpha)), None
    if silhouette := find_silhouette(pixels, alpha):
        window, mask = silhouette
        pixels = np.ascontiguousarray(pixels[window])
    width, height = _working_size(pixels.shape[1], pixels.shape[0])
    scale = max(width, height) / max(pixels.shape[:2])
    if scale < 1:
        pixels = np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))
        if mask is not None:
            mask = cv2.resize(mask * np.uint8(255), (width, height), interpolation=cv2.INTER_AREA) > 127
    return Photo(pixels, focal_px and focal_px * scale, mask)


def _working_size(width: int, height: int) -> tuple[int, int]:
    scale = min(1.0, WORKING_SIDE_PX / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _raw_file(path: Path) -> InputError:
    return InputError(f"{path.name} is a camera's raw file: export it as JPEG or TIFF.")


def _seek_main_page(image: Image.Image, path: Path) -> None:
    """Pass over thumbnails. A raw file is a TIFF whose pages are only previews of the sensor's data."""
    if path.suffix.lower() not in _RAW_SUFFIXES and ExifTags.Base.DNGVersion not in image.getexif():
        for page in ImageSequence.Iterator(image):
            if not page.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1:
                return
    raise _raw_file(path)


def _decode(image: Image.Image, path: Path) -> tuple[Pixels, NDArray[np.uint8] | None]:
    profile = image.info.get("icc_profile")
    if image.format in ("JPEG", "MPO"):
        image = _load_jpeg(image, path)
    elif _is_deep(image):
        image, profile = _decode_deep(image, path, profile)
    image = upright(image)
    if image.mode.startswith(("I", "F")):
        samples = np.asarray(image)
        image = Image.fromarray(cv2.convertScaleAbs(samples, alpha=255 / max(float(samples.max()), 1e-9)))
    if image.mode in ("1", "P", "PA") or "transparency" in image.info:
        image = image.convert("RGBA" if image.has_transparency_data else "L" if image.mode == "1" else "RGB")
    # Shrinking first keeps the colour conversion of a huge photo quick and small.
    step = _shrinking_step(image.size)
    return to_srgb(image.reduce(step) if step > 1 else image, profile)


def _load_jpeg(image: Image.Image, path: Path) -> Image.Image:
    def loaded(image: Image.Image) -> Image.Image:
        image.draft(None, _working_size(*image.size))
        image.load()
        return image

    try:
        return loaded(image)
    except OSError:
        # A file that lacks only its end marker reads the same whatever follows it; one that was cut short does not.
        data = path.read_bytes()
        first, second = (loaded(Image.open(io.BytesIO(data + filler + _JPEG_END))) for filler in (b"", b"\x95" * 64))
        if first.tobytes() != second.tobytes():
            raise
        return first


def _is_deep(image: Image.Image) -> bool:
    if image.format == "TIFF":
        return np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) == 16 and image.mode != "CMYK"
    return image.format == "PNG" and any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))


def _decode_deep(image: Image.Image, path: Path, profile: bytes | None) -> tuple[Image.Image, bytes | None]:
    """Pillow drops the low byte of 16-bit colour, which holds a linear picture's shadows and most of 12 bits."""
    if image.format == "TIFF":
        import tifffile

        with tifffile.TiffFile(path) as file:
            page = file.pages[image.tell()]
            samples = np.moveaxis(page.asarray(), 0, -1) if page.axes.startswith("S") else page.asarray()
    else:
        import imagecodecs

        samples = imagecodecs.png_decode(path.read_bytes())
    samples = to_full_range(samples)
    linear = image.format == "TIFF" and is_linear(samples, profile)
    # Shrunk at once, so that a huge picture is held only once.
    if (step := _shrinking_step(samples.shape[:2])) > 1:
        samples = np.asarray(cv2.resize(samples, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA))
    narrowed = Image.fromarray(to_eight_bits(samples, linear=linear))
    narrowed.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return narrowed, None if linear else profile


def _shrinking_step(size: tuple[int, ...]) -> int:
    return max(1, max(size) // (2 * WORKING_SIDE_PX))

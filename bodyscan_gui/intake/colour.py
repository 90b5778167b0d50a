"""From a decoded picture in any colour space and depth to 8-bit sRGB."""

import io

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from bodyscan_gui.support.arrays import Pixels

# Neither white nor black, so that a silhouette of either on a transparent ground stays visible.
_GREY = (128, 128, 128)
_SENSOR_BITS = (10, 12, 14)


def to_srgb(image: Image.Image, profile: bytes | None) -> tuple[Pixels, NDArray[np.uint8] | None]:
    """An 8-bit picture's colours, through its ICC profile if it has a usable one, and its opacity if it has any."""
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
        alpha = np.asarray(image.getchannel("A"))
        image = image.convert(image.mode[:-1])
    if profile:
        image = _through_profile(image, profile)
    if image.mode == "L":  # As masks are, of which a batch reads thousands.
        return np.asarray(cv2.cvtColor(np.asarray(image), cv2.COLOR_GRAY2RGB), np.uint8), alpha
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB")), alpha


def without_alpha(pixels: Pixels, alpha: NDArray[np.uint8], behind: tuple[int, int, int] = _GREY) -> Pixels:
    image = Image.fromarray(pixels)
    return np.asarray(Image.composite(image, Image.new("RGB", image.size, behind), Image.fromarray(alpha)))


def to_full_range(samples: np.ndarray) -> NDArray[np.uint16]:
    """Sixteen bits often hold a sensor's 10, 12 or 14, or a mask's labels, which would all look black."""
    samples = samples if samples.dtype == np.uint16 else samples.clip(min=0).astype(np.uint16)
    colours = samples[..., : 1 if samples.shape[2] == 2 else 3] if samples.ndim == 3 else samples
    bits = int(colours.max()).bit_length()
    if bits <= 8:
        colours *= np.uint16(257)
    elif bits <= _SENSOR_BITS[-1]:
        colours <<= np.uint16(16 - min(each for each in _SENSOR_BITS if each >= bits))
    return samples


def is_linear(samples: NDArray[np.uint16], profile: bytes | None) -> bool:
    """Whether a 16-bit TIFF's samples are proportional to light.

    Photo editors embed a profile, and raw converters that embed none write linear samples. The exception is
    an 8-bit photo that was merely widened, which shows in its low bytes.
    """
    if profile:
        grey = Image.new("L", (1, 1), 128).convert("L" if samples.ndim == 2 else "RGB")
        return bool(np.asarray(_through_profile(grey, profile)).mean() > 170)  # Half the light is 188 in sRGB.
    sparse = samples[::7, ::7]
    return bool((sparse % 257).any() and (sparse % 256).any())


def to_eight_bits(samples: NDArray[np.uint16], *, linear: bool) -> NDArray[np.uint8]:
    """Narrow 16-bit samples; linear ones go through the sRGB curve (IEC 61966-2-1) first, to keep the shadows."""
    level = np.linspace(0, 1, 1 << 16)
    if linear:
        level = np.where(level <= 0.0031308, 12.92 * level, 1.055 * level ** (1 / 2.4) - 0.055)
    return np.rint(255 * level).astype(np.uint8)[samples]


def _through_profile(image: Image.Image, profile: bytes) -> Image.Image:
    try:
        converted = ImageCms.profileToProfile(
            image, ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except (OSError, ImageCms.PyCMSError):
        return image  # Editors leave a colour profile on a picture that they turned grey; the outline is the same.
    return converted or image

"""The images of an export that may show a whole body."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.colour import without_alpha
from bodyscan_gui.intake.dxa.picture import MOST_MEGAPIXELS, DxaPicture, grey_pixels
from bodyscan_gui.intake.dxa.sources import dicom_files, files_under, is_export, is_pdf, read_whole
from bodyscan_gui.intake.photos import PHOTO_SUFFIXES, decode_picture

MOST_IMAGES = 200
"""Not counting those whose header names one part of the body. An exam has two or three."""


class Export:
    """A DICOM file, a folder, a DICOMDIR, a zip, a PDF or an ordinary picture."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._others: list[str] = []
        """What the headers call the images that are of something else."""
        self._fault: InputError | None = None
        self._image_count = 0

    def pictures(self) -> Iterator[DxaPicture]:
        """One at a time. A damaged file is passed over, and named by `refusal` if no other serves."""
        try:
            if is_pdf(self.path):
                from bodyscan_gui.intake.dxa.pdf import pdf_pages

                self._image_count = 1
                yield from pdf_pages(read_whole(self.path), self.path.name)
            elif is_export(self.path):
                yield from self._dicom_pictures()
            else:
                self._image_count = 1
                yield _ordinary_picture(self.path)
        except OSError as error:
            raise InputError(f"{error.filename or self.path} cannot be opened: {error.strerror}.") from error

    def refusal(self) -> InputError:
        """Why no whole body was found among `pictures`."""
        name, wanted = self.path.name, "BodyScan needs a whole-body DXA image"
        if self._fault:
            return self._fault
        if self._others:
            return InputError(f"{name} has {' and '.join(list(dict.fromkeys(self._others))[:6])}: {wanted}.")
        if self._image_count:
            return InputError(
                f"No whole body was found in {name}: {wanted} that shows the soft tissue, "
                "and not a hip, a spine or the skeleton alone."
            )
        return InputError(f"{name} has no complete DICOM image: {wanted}.")

    def _dicom_pictures(self) -> Iterator[DxaPicture]:
        # pydicom and its decoders are slow to import, and a PNG needs neither.
        from bodyscan_gui.intake.dxa.dicom import DicomFile

        for content in self._contents():
            try:
                file = DicomFile(content, self.path.name)
                if not file.has_pictures:
                    continue
                other = file.other_modality() or file.part_shown()
                self._others += filter(None, [other or file.part_ordered()])
                for picture in () if other else islice(file.pictures(), MOST_IMAGES + 1):
                    self._image_count += 1
                    yield picture
            except InputError as fault:
                self._fault = fault
            if self._image_count > MOST_IMAGES:
                raise InputError(f"{self.path.name} has more than {MOST_IMAGES} images: choose those of one patient.")

    def _contents(self) -> Iterator[bytes]:
        from bodyscan_gui.intake.dxa.dicom import DicomFile

        if self.path.is_dir() or self.path.stem.upper() != "DICOMDIR" or self.path.suffix.lower() == ".zip":
            return dicom_files(self.path)
        listed, folder = DicomFile(read_whole(self.path), self.path.name).indexed_paths(), self.path.parent
        files = (file for file in files_under(folder) if file.relative_to(folder).as_posix().lower() in listed)
        return map(read_whole, files)


def _ordinary_picture(path: Path) -> DxaPicture:
    """16 bits are scaled as they are in DICOM, and what is transparent is paper."""
    with (
        suppress(OSError, ValueError, Image.DecompressionBombError),
        Image.open(path, formats=["PNG", "TIFF"]) as image,
    ):
        if image.mode.startswith("I") and image.width * image.height <= MOST_MEGAPIXELS * 1e6:
            return DxaPicture(grey_pixels(np.asarray(image)))
    if path.suffix.lower() not in PHOTO_SUFFIXES and path.suffix[1:].isalpha():
        raise InputError(f"{path.name} is not a DICOM file, a zip, a PDF, a PNG or a JPEG.")
    pixels, alpha, _ = decode_picture(path)
    if alpha is not None:
        pixels = without_alpha(pixels, alpha, (255, 255, 255))
    with Image.open(path) as image:
        return DxaPicture(np.ascontiguousarray(pixels), file_px_per_px=max(image.size) / max(pixels.shape))

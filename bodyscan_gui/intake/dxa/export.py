"""The images of an export that may show a whole body."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.dxa.picture import MOST_MEGAPIXELS, DxaPicture, grey_pixels
from bodyscan_gui.intake.dxa.sources import dicom_files, files_under, is_export, read_whole
from bodyscan_gui.intake.photos import PHOTO_SUFFIXES, read_photo

MOST_IMAGES = 200
"""That are not named as a scan of one part. An exam has two or three."""


class Export:
    """A DICOM file, a folder, a DICOMDIR, a zip, or an ordinary picture."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._other_sites: dict[str, str] = {}
        self._fault: InputError | None = None
        self._has_document = False
        self._image_count = 0

    def pictures(self) -> Iterator[DxaPicture]:
        """One at a time. A damaged file is passed over, and named by `refusal` if no other serves."""
        try:
            if is_export(self.path):
                yield from self._dicom_pictures()
            else:
                self._image_count = 1
                yield _ordinary_picture(self.path)
        except OSError as error:
            raise InputError(f"{error.filename or self.path} cannot be opened: {error.strerror}.") from error

    def refusal(self) -> InputError:
        """Why no whole body was found among `pictures`."""
        name, wanted = self.path.name, "BodyScan needs a whole-body scan"
        if self._fault:
            return self._fault
        if self._other_sites:
            sites = " and ".join(f"a {site} scan ({words})" for site, words in self._other_sites.items())
            return InputError(f"{name} has {sites}: {wanted}.")
        if self._image_count:
            return InputError(f"No whole body was found in {name}: {wanted}, head up, and not one of a hip or spine.")
        if self._has_document:
            return InputError(f"{name} has its report as a PDF: export the whole-body image, or save the page as PNG.")
        return InputError(f"{name} has no complete DICOM image: {wanted}.")

    def _dicom_pictures(self) -> Iterator[DxaPicture]:
        # pydicom and its decoders are slow to import, and a PNG needs neither.
        from bodyscan_gui.intake.dxa.dicom import WHOLE_BODY, DicomFile

        for content in self._contents():
            try:
                file = DicomFile(content, self.path.name)
                self._has_document |= file.is_document
                site, words = file.site()
                if file.has_image and site not in (WHOLE_BODY, ""):
                    self._other_sites.setdefault(site, words)
                elif file.has_image:
                    self._image_count += 1
                    yield file.picture()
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
    """`read_photo` takes 16 bits to span their range, and a scan's often use a sixteenth of it."""
    with (
        suppress(OSError, ValueError, Image.DecompressionBombError),
        Image.open(path, formats=["PNG", "TIFF"]) as image,
    ):
        if image.mode.startswith("I") and image.width * image.height <= MOST_MEGAPIXELS * 1e6:
            return DxaPicture(grey_pixels(np.asarray(image)))
    if path.suffix.lower() not in PHOTO_SUFFIXES and path.suffix[1:].isalpha():
        raise InputError(f"{path.name} is not a DICOM file, a zip, a PNG or a JPEG.")
    return DxaPicture(read_photo(path).pixels)

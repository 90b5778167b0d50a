"""One DICOM file: what it calls itself, its pixels and their size."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
from pydicom import Dataset, dcmread, uid
from pydicom.pixels import apply_color_lut, pixel_array

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.dxa import jpeg_plugin
from bodyscan_gui.intake.dxa.elements import header_of, hologic_tables, numbers, text
from bodyscan_gui.intake.dxa.pdf import pdf_pages
from bodyscan_gui.intake.dxa.picture import MOST_MEGAPIXELS, DxaPicture, Spacing, grey_pixels, without_padding
from bodyscan_gui.intake.dxa.totals import totals_in
from bodyscan_gui.support.arrays import Mask, Pixels

_WHOLE_BODY = "whole-body"
_SITES = {
    _WHOLE_BODY: r"(total|whole|full)[\W_]*body|\bwb\b|ganzk|corps entier|cuerpo (entero|completo)",
    "hip": r"femur|femoral|\bhips?\b",
    "spine": r"spine|lumbar|vertebra|\b(lva|iva|vfa)\b",
    "knee": r"\bknees?\b",
    "forearm": r"forearm|wrist",
}
_OF_THE_SERIES = ("ProtocolName", "SeriesDescription", "BodyPartExamined")
_OF_THE_ORDER = ("PerformedProcedureStepDescription",)
_NUCLEAR = "a nuclear medicine image"
_OTHER_MODALITIES = {
    "NM": _NUCLEAR,
    "PT": "a PET image",
    "CT": "a CT image",
    "MR": "an MR image",
    "US": "an ultrasound image",
    "XA": "an angiogram",
    "RF": "a fluoroscopy image",
    "XC": "a photograph",
}
_NUCLEAR_WORDS = r"s[cz]inti|gammagra|\bspect\b|\b[mh]dp\b|99m"
_DXA_WORDS = r"dxa|dexa|densito|\bbmd\b|lunar|prodigy|hologic|norland"
_LONGEST_TABLE_CM = 260

jpeg_plugin.register()


class DicomFile:
    def __init__(self, content: bytes, source_name: str) -> None:
        self._source_name = source_name
        try:
            self._dataset: Dataset = dcmread(io.BytesIO(content), force=True)
        except Exception:  # pydicom has no exception of its own for a file that ends early.
            raise self._damaged() from None

    @property
    def has_pictures(self) -> bool:
        return "PixelData" in self._dataset or "EncapsulatedDocument" in self._dataset

    def other_modality(self) -> str:
        """What this is, if it is no DXA image. A site may set its scanner's Modality, and some choose NM."""
        dataset = self._dataset
        described = " ".join(text(dataset, keyword) for keyword in _OF_THE_SERIES)
        if (
            re.search(_NUCLEAR_WORDS, described, re.I)
            or text(dataset, "SOPClassUID") == uid.NuclearMedicineImageStorage
        ):
            return _NUCLEAR
        kind = _OTHER_MODALITIES.get(text(dataset, "Modality").upper(), "")
        maker = " ".join(text(dataset, keyword) for keyword in ("Manufacturer", "ManufacturerModelName"))
        return "" if kind == _NUCLEAR and re.search(_DXA_WORDS, f"{maker} {described}", re.I) else kind

    def part_shown(self) -> str:
        """As `a hip scan (Left Femur)`, if the series names one part of the body."""
        return self._part_named(_OF_THE_SERIES)

    def part_ordered(self) -> str:
        """Likewise for the order, which often covers more series than it names."""
        return self._part_named((*_OF_THE_SERIES, *_OF_THE_ORDER))

    def _part_named(self, keywords: tuple[str, ...]) -> str:
        for site, pattern in _SITES.items():
            for words in (" ".join(text(self._dataset, keyword)[:64].split()) for keyword in keywords):
                if re.search(pattern, words, re.IGNORECASE):
                    return "" if site == _WHOLE_BODY else f"a {site} scan ({words})"
        return ""

    def indexed_paths(self) -> set[str]:
        """What a DICOMDIR lists, in lower case, since a disc's names change case with how it is mounted."""
        try:
            listed = [record.get("ReferencedFileID") for record in self._dataset.DirectoryRecordSequence]
            return {str(PurePosixPath(*np.atleast_1d(parts))).lower() for parts in listed if parts}
        except Exception:
            raise self._damaged() from None

    def pictures(self) -> Iterator[DxaPicture]:
        """Its frames, or the pages of the PDF in it."""
        dataset, header = self._dataset, header_of(self._dataset)
        if "PixelData" not in dataset:
            for page in pdf_pages(dataset.EncapsulatedDocument or b"", self._source_name):
                yield replace(page, header=header)
            return
        if np.prod([*numbers(dataset, "Rows"), *numbers(dataset, "Columns")]) > MOST_MEGAPIXELS * 1e6:
            raise InputError(f"{self._source_name} has more than {MOST_MEGAPIXELS} megapixels: it is no DXA image.")
        if "TransferSyntaxUID" not in dataset.file_meta:
            dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
        if not (frames := numbers(dataset, "NumberOfFrames")):
            dataset.pop("NumberOfFrames", None)
        totals = tuple(totals_in(hologic_tables(dataset)))
        for pixels in map(self._pixels, range(int(max(frames, default=1)))):
            yield DxaPicture(pixels, self._spacings(*pixels.shape[:2]), header, totals=totals)

    def _pixels(self, frame: int) -> Pixels:
        colours = text(self._dataset, "PhotometricInterpretation")
        try:
            samples = pixel_array(self._dataset, index=frame)
            if colours == "PALETTE COLOR":
                samples = apply_color_lut(samples, self._dataset)
        except Exception:
            raise self._damaged() from None
        if samples.ndim == 3:
            return samples if samples.dtype == np.uint8 else (samples * (255 / max(1, samples.max()))).astype(np.uint8)
        if 0 < (is_padding := self._padding(samples)).mean() < 1:
            samples = without_padding(samples, is_padding)
        return ~grey_pixels(samples) if colours == "MONOCHROME1" else grey_pixels(samples)

    def _padding(self, samples: np.ndarray) -> Mask:
        stated = (text(self._dataset, keyword) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit"))
        # The cast mends a signed value that was written as unsigned.
        limits = np.array([int(each) for each in stated if re.fullmatch(r"-?\d{1,5}", each)]).astype(samples.dtype)
        return (limits.min() <= samples) & (samples <= limits.max()) if len(limits) else np.zeros(samples.shape, bool)

    def _spacings(self, rows: int, columns: int) -> tuple[Spacing, ...]:
        """DICOM gives the step between rows first, except in ExposedArea."""
        stated = (numbers(self._dataset, keyword) for keyword in ("PixelSpacing", "ImagerPixelSpacing"))
        spacings = [Spacing(steps[0] / steps[-1], steps[-1]) for steps in stated if steps]
        if len(area := numbers(self._dataset, "ExposedArea")) == 2:
            # Centimetres by the standard, and millimetres from GE.
            width_mm, length_mm = np.multiply(area, 10 if area[1] < _LONGEST_TABLE_CM else 1).tolist()
            spacings.append(Spacing(length_mm / rows / (width_mm / columns), width_mm / columns, of_whole_table=True))
        shapes = [spacing.aspect for spacing in spacings if not spacing.of_whole_table]
        if len(ratio := numbers(self._dataset, "PixelAspectRatio")) == 2:
            shapes.insert(0, ratio[0] / ratio[1])
        return (*spacings, *map(Spacing, dict.fromkeys([*shapes, 1.0])))

    def _damaged(self) -> InputError:
        return InputError(f"{self._source_name} has a damaged or incomplete DICOM file: export it again.")

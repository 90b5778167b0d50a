"""Time to read DXA exports of growing size, and to refuse unsafe zips.

Usage: python -m tests.benchmarks.dxa_reading
"""

import tempfile
import time
import zipfile
from pathlib import Path

import cv2

from bodyscan_gui import InputError, Patient, read_dxa
from tests.dicom_files import write_dicom
from tests.dxa.forms import page, rgb
from tests.known_bodies import KnownBody
from tests.simulated_scans import scan_of


def timed(label, path):
    start = time.perf_counter()
    try:
        outcome = f"{len(read_dxa(path))} found"
    except InputError as error:
        outcome = str(error)
    print(f"{label:24} {time.perf_counter() - start:6.3f} s  {outcome}")


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return path


def main(scratch):
    tissue = scan_of(KnownBody.drawn(Patient("female", 165, 70, 40))).tissue
    read_dxa(write_dicom(scratch / "first", tissue))
    for count in (1, 10, 100):
        (folder := scratch / str(count)).mkdir()
        for study in range(count):
            write_dicom(folder / str(study), tissue, StudyInstanceUID=f"1.{study}")
        timed(f"{count} studies", folder)
    for zoom in (1, 4):
        sheet = cv2.resize(page(rgb(tissue)), None, fx=zoom, fy=zoom)
        timed(f"page of {sheet.size / 3e6:.0f} megapixels", write_dicom(scratch / "page", sheet, ExposedArea=None))
    timed("zip of 1 GB", zipped(scratch / "huge.zip", ((str(each), bytes(10**8)) for each in range(10))))
    timed("zip of 300,000 files", zipped(scratch / "many.zip", ((str(each), b"") for each in range(300_000))))
    timed("nested zip", zipped(scratch / "nested.zip", [("inner", (scratch / "huge.zip").read_bytes())]))
    timed("zip with ..", zipped(scratch / "escape.zip", [("../a.dcm", b"")]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))

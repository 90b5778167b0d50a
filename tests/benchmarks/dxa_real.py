"""Real DXA files: overlap, agreement, time, and estimated beside measured fat. Draws each mask and fit.

Usage: python -m tests.benchmarks.dxa_real DXA_FOLDER PICTURE.png
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from bodyscan_gui import Patient, analyze_pictures, read_dxa

# Each file's patient where it has no header, and the fat that the scanner measured, in percent and kg.
FILES = {
    "ge_total_body_a.dcm": (None, None),
    "ge_total_body_b.dcm": (None, None),
    "hologic_report_tissue_female.png": (Patient("female", 171.5, 62.0, 36), (31.6, 19.8)),
    "ge_prodigy_report_tissue_female.png": (Patient("female", 154.0, 44.9, 76), (22.3, 10.0)),
    # Nothing is known of this man, so only his mask means anything.
    "hologic_raw_male.png": (Patient("male", 178, 85, 45), None),
}


def analyzed(path, patient):
    (scan,) = read_dxa(path)
    return analyze_pictures(patient or scan.header.patient(), dxa=scan)


def drawn(fitted):
    picture = fitted.view.photo.copy()
    for mask, colour in ((fitted.silhouette, (255, 200, 0)), (fitted.view.mask, (0, 140, 255))):
        contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        cv2.drawContours(picture, contours, -1, colour)
    return np.pad(picture, ((0, 900 - len(picture)), (0, 0), (0, 0)))


def main(folder, out):
    pictures = []
    for name, (patient, measured) in FILES.items():
        seconds = []
        for _ in range(6):
            start = time.perf_counter()
            result = analyzed(Path(folder, name), patient)
            seconds.append(time.perf_counter() - start)
        (fitted,) = result.fit.views
        print(f"{name}: {result.status}", *(message.code for message in result.messages))
        print(f"  IoU {fitted.iou:.3f}; file to result {np.median(seconds[1:]):.2f} s (first: {seconds[0]:.2f} s)")
        truths = dict(zip(("fat_pct", "fat_kg"), measured or (), strict=False))
        for quantity in ("waist_who_cm", "waist_iliac_cm", "hip_cm", "bmi_from_shape", *truths):
            estimate = result.values[quantity]
            beside = f"; measured {truths[quantity]}" if quantity in truths else ""
            print(f"  {quantity} {estimate.value:.2f} ({estimate.low:.1f} to {estimate.high:.1f}){beside}")
        pictures.append(drawn(fitted))
    Image.fromarray(np.hstack(pictures)).save(out)


if __name__ == "__main__":
    main(*sys.argv[1:])

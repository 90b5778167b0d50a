"""A 3D scan that stands in a visit in place of photos."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bodyscan_gui.patient import Patient
from bodyscan_gui.progress import Progress
from bodyscan_gui.results import Result

if TYPE_CHECKING:
    from bodyscan_gui.research.scans.scan import Scan


@dataclass(frozen=True, eq=False, repr=False)
class SurfaceScan:
    path: Path
    scan: "Scan"

    def analyze(self, patient: Patient, progress: Progress) -> Result:
        from bodyscan_gui.research.scans.visit import analyze_scan

        return analyze_scan(patient, self.scan, progress=progress)

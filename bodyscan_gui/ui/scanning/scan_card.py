"""The visit's 3D scan, in the Import pane."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame

from bodyscan_gui.support.plural import count_of
from bodyscan_gui.ui.leaving import may_remove
from bodyscan_gui.ui.scanning.opening import open_landmarks, reader
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.visit import SurfaceScan
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.notices import Placeholder
from bodyscan_gui.ui.widgets.parts import button, column

if TYPE_CHECKING:
    from bodyscan_gui.registration.scan import Scan


class ScanCard(QFrame):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._work, self._reading = work, Latest(work.jobs, Lane.FILES)
        self.mark = button("Pick landmarks…", self._mark, "map-marker-outline")
        self.mark.setToolTip("Needed only when the scan does not fit by itself.")
        self.remove = button("Remove", self._remove, "close")
        self._about = Placeholder("cube-scan", "", "", self.mark, self.remove)
        self.setLayout(column(self._about))
        work.visit.cleared.connect(self._reading.drop)
        work.visit.shots_changed.connect(self._refresh)

    def add(self, paths: list[Path]) -> None:
        def enter(scan: "Scan") -> None:
            if self._work.visit.shots:
                self._work.warned.emit("A visit takes photos or a 3D scan, not both: remove the photos first.")
            else:
                self._work.visit.set_surface(SurfaceScan(paths[0], scan))

        if len(paths) > 1:
            self._work.warned.emit("A visit takes one 3D scan: add that file alone.")
        else:
            self._reading.submit(reader(self._work, paths[0]), enter, title="Reading the scan")

    def _remove(self) -> None:
        if may_remove(self, self._work):
            self._work.visit.set_surface(None)

    def _refresh(self) -> None:
        surface = self._work.visit.surface
        self.mark.setVisible(bool(surface and surface.scan))
        if surface and surface.path and surface.scan:
            count = len(surface.scan.landmarks)
            marks = f", with {count_of(count, 'landmark')}" if count else ""
            self._about.say(surface.path.name, f"A 3D scan of {len(surface.scan.faces):,} triangles{marks}.")
        elif surface:
            self._about.say("From the records", "The body that was registered to this visit's 3D scan.")
        else:
            self._about.say("", "")

    def _mark(self) -> None:
        visit = self._work.visit
        if visit.surface and (path := visit.surface.path) and (scan := visit.surface.scan):
            sheet = open_landmarks(self, self._work, path, scan)
            sheet.changed.connect(lambda marks: visit.set_surface(SurfaceScan(path, replace(scan, landmarks=marks))))
            visit.cleared.connect(sheet.reject)

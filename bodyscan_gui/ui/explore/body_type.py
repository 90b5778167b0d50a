"""The Body type sheet: the patient beside the nearest reference body, with figure and size cluster."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabWidget, QWidget

from bodyscan_gui.report.what_if_rows import cluster_text, distance_text, factor_rows, nearest_rows
from bodyscan_gui.simulation.baseline import Baseline
from bodyscan_gui.simulation.body_type import BodyType, classify_body
from bodyscan_gui.simulation.figures import OUR_THRESHOLDS
from bodyscan_gui.simulation.wording import DECILES
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.explore.sheet import PatientSheet, library_at
from bodyscan_gui.ui.explore.table import RowTable
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import TABLES, ask_file
from bodyscan_gui.ui.widgets.parts import button, column, frame, label, rule


class BodyTypeSheet(PatientSheet):
    def __init__(self, parent: QWidget, work: Workstation) -> None:
        super().__init__(parent, work, "Body type")
        self.body_type: BodyType | None = None
        self._typing = Latest(work.jobs, Lane.FILES)
        self.figure, self._outline, self._cluster = label("", "figure"), label(wrap=True), label(wrap=True)
        self.factors = RowTable("Size factors", ("Patient", "Cluster"), 110)
        self._searched = label("", "muted", wrap=True)
        self.measures = RowTable("The eleven measures", ("Patient", "Nearest", "Difference"))
        figure = (label("Figure", "heading"), self.figure, self._outline, label(OUR_THRESHOLDS, "small", wrap=True))
        size = (label("Size cluster", "heading"), self._cluster, self.factors, label(DECILES, "small", wrap=True))
        self.tabs = QTabWidget()
        self.tabs.addTab(frame(column(8, *figure, 6, rule(), 6, *size, None)), "Figure and size")
        self.tabs.addTab(frame(column(8, self._searched, self.measures, None)), "Nearest body")
        self.own_library = button("Own library…", self._choose_library, "file-table-outline")
        self.no_own_library = button("Use the synthetic one", partial(self._classify, None), role="quiet")
        self.arrange(
            self.stage, column(self.tabs, margin=14), self.on_report, 12, self.own_library, self.no_own_library
        )
        self.on_report.clicked.connect(self._tell_report)

    def begin(self, baseline: Baseline) -> None:
        # Types are verdicts on fullness.
        self.tabs.setTabVisible(0, not self.work.visit.hide_sensitive)
        self._show(None)
        self._classify(self.work.settings.body_library)

    def forget(self) -> None:
        self._typing.drop()
        self._show(None)

    def _choose_library(self) -> None:
        if path := ask_file(self, "A table of reference bodies", TABLES):
            self._classify(path)

    def _classify(self, path: Path | None) -> None:
        if (baseline := self.baseline) is None:
            return

        def classify(progress: Progress) -> BodyType:
            body_type = classify_body(baseline, library_at(path))
            body_type.nearest.with_body()
            return body_type

        def adopt(body_type: BodyType) -> None:
            self.work.settings.body_library = path
            self.notice.say("")
            self._show(body_type)

        self._typing.submit(classify, adopt, title="Finding the nearest body", on_failed=self._refuse)

    def _refuse(self, reason: str) -> None:
        self._warn(reason)
        if self.body_type is None:
            self.show_bodies(None, None, ("", ""), "No reference body was found.")

    def _show(self, body_type: BodyType | None) -> None:
        self.body_type, units = body_type, self.work.settings.units
        self.no_own_library.setVisible(self.work.settings.body_library is not None)
        self.tabs.setVisible(body_type is not None)
        self.on_report.setEnabled(body_type is not None)
        self.factors.show_rows(factor_rows(body_type) if body_type else [])
        self.measures.show_rows(nearest_rows(body_type, units) if body_type else [])
        self._tell_report()
        if body_type is None:
            return
        nearest = body_type.nearest
        self.figure.setText(body_type.figure.label)
        self._outline.setText(body_type.figure.description)
        self._cluster.setText(cluster_text(body_type))
        self._searched.setText(
            f"Of {len(nearest.group.measures_cm):,} {nearest.peers.label} in {nearest.library}, the nearest is "
            f"{nearest.label}: {distance_text(nearest, units)}."
        )
        lack = f"The library has no mesh for {nearest.label}."
        self.show_bodies(body_type.baseline.body, nearest.body, ("Patient", nearest.label), lack)

    def _tell_report(self) -> None:
        self.work.reporting.set_extra_page("body_type", self.body_type if self.on_report.isChecked() else None)

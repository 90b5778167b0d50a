"""The What if sheet: now and after, for a plan or a target."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QSizePolicy, QWidget

from bodyscan_gui.followup.course import GOAL_LOSSES_PCT
from bodyscan_gui.followup.summary import WEIGHT
from bodyscan_gui.report.units import format_value, label_of
from bodyscan_gui.report.what_if_rows import change_rows, distance_text
from bodyscan_gui.simulation.baseline import Baseline
from bodyscan_gui.simulation.body_type import nearest_after
from bodyscan_gui.simulation.library import Match
from bodyscan_gui.simulation.plans import Plan, load_plans
from bodyscan_gui.simulation.what_if import TARGET_NAMES, Target, WhatIf, refusal, simulate, target_range
from bodyscan_gui.simulation.wording import ILLUSTRATION, basis, plan_facts
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.explore.sheet import PatientSheet, library_at
from bodyscan_gui.ui.explore.sliders import MeasureSlider
from bodyscan_gui.ui.explore.steps import Steps
from bodyscan_gui.ui.explore.table import RowTable
from bodyscan_gui.ui.state.jobs import Lane, Latest, unwatched
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import TABLES, ask_file
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import button, column, configured, frame, label, row
from bodyscan_gui.ui.widgets.segments import Segments

_PLAN = "plan"
_WAIST = "waist"
_KINDS = {WEIGHT: "Target weight", _WAIST: "Target waist", _PLAN: "Exercise plan"}


class WhatIfSheet(PatientSheet):
    def __init__(self, parent: QWidget, work: Workstation) -> None:
        super().__init__(parent, work, "What if")
        self.what_if: WhatIf | None = None
        self._offered: list[Plan] = []
        self._steps = Steps(work.jobs, self._refuse)
        self._loading, self._matching = Latest(work.jobs, Lane.FILES), Latest(work.jobs, Lane.FILES)
        self.kind = Segments(_KINDS, WEIGHT)
        self.plans, self._facts = configured(QComboBox(), accessibleName="Plan"), label("", "small", wrap=True)
        self.plans.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.targets = {name: MeasureSlider(name, label(label_of(name))) for name in TARGET_NAMES}
        self.losses = {pct: button(f"−{pct} %", partial(self._lose, pct)) for pct in GOAL_LOSSES_PCT}
        self._losses = frame(row(label("From today's weight", "muted"), None, *self.losses.values()))
        self.keep = button("Keep as the goal", self._keep, "flag-outline")
        self._controls: dict[str, QWidget] = {_PLAN: frame(column(self.plans, self._facts)), **self.targets}
        self.table = RowTable("Now and after", ("Now", "After", "Change"), 92)
        self._basis, caveat = label("", "small", wrap=True), Notice()
        self.compare = QCheckBox("Compare: the nearest library body")
        self.own_plans = button("Clinic's plans…", self._choose_plans, "file-table-outline")
        self.no_own_plans = button("Remove them", partial(self._load, None), role="quiet")
        side = column(
            self.kind, *self._controls.values(), self._losses, self.table, self._basis, None, gap=10, margin=14
        )
        stage = frame(column(caveat, self.stage))
        self.arrange(
            stage, side, self.on_report, 12, self.keep, 12, self.compare, 12, self.own_plans, self.no_own_plans
        )
        caveat.say(ILLUSTRATION)
        for signal in (self.kind.chosen, self.plans.activated, *(each.moved for each in self.targets.values())):
            signal.connect(self._simulate)
        for target in self.targets.values():
            target.refused.connect(self._warn)
        self.compare.clicked.connect(self._draw)
        self.on_report.clicked.connect(self._tell_report)

    def begin(self, baseline: Baseline) -> None:
        hidden = self.work.visit.hide_sensitive
        # A waist slider's ends would give the weight away, so neither target is offered then.
        self.kind.setVisible(not hidden)
        self.compare.setVisible(not hidden and self.work.settings.research_controls)
        if hidden:
            self.kind.show_value(_PLAN)
        self._show_controls()
        self.table.show_rows([])
        self.no_own_plans.setVisible(self.work.settings.own_plans is not None)
        self._load(self.work.settings.own_plans)

    def forget(self) -> None:
        for work in (self._steps, self._loading, self._matching):
            work.drop()
        self.what_if, self._offered = None, []
        self.plans.clear()
        self.kind.show_value(WEIGHT)
        self.table.show_rows([])
        for target in self.targets.values():
            target.show_value(0)

    def _choose_plans(self) -> None:
        if path := ask_file(self, "The clinic's exercise plans", TABLES):
            self._load(path)

    def _load(self, path: Path | None, problem: str = "") -> None:
        """A file that cannot be read is named, and leaves the plans as they were."""
        if (baseline := self.baseline) is None:
            return

        offered = WEIGHT, self.work.settings.waist_site.quantity

        def prepare(progress: Progress) -> tuple[list[Plan], dict[str, tuple[float, float]]]:
            plans = [plan for plan in load_plans(path) if not refusal(baseline, plan)]
            return plans, {name: target_range(baseline, name) for name in offered}

        def offer(prepared: tuple[list[Plan], dict[str, tuple[float, float]]]) -> None:
            if not problem:
                self.work.settings.own_plans = path
            self.no_own_plans.setVisible(self.work.settings.own_plans is not None)
            self._offer(baseline, *prepared)
            if problem:
                self._warn(problem)

        kept = self.work.settings.own_plans
        fall_back = partial(self._load, None if path == kept else kept)
        self._loading.submit(prepare, offer, on_failed=fall_back if path else self._refuse)

    def _offer(self, baseline: Baseline, plans: list[Plan], ranges: dict[str, tuple[float, float]]) -> None:
        chosen, self._offered = self.plans.currentData(), plans
        self.plans.clear()
        for plan in plans:
            self.plans.addItem(plan.title, plan.id)
        self.plans.setCurrentIndex(max(self.plans.findData(chosen), 0))
        for name, (low, high) in ranges.items():
            target, now = self.targets[name], baseline.reported[name]
            # Most of the track goes to the targets that clinics set; the box takes the rest.
            target.set_range(low, min(high, 1.2 * max(now, low)), self.work.settings.units)
            start = now * (1 - GOAL_LOSSES_PCT[0] / 100) if name == WEIGHT else now
            target.show_value(min(max(target.value or round(start, 1), low), high))
        for pct, each in self.losses.items():
            each.setEnabled(baseline.reported[WEIGHT] * (1 - pct / 100) >= ranges[WEIGHT][0])
        self._simulate()

    @property
    def _chosen(self) -> str:
        return self.work.settings.waist_site.quantity if self.kind.value == _WAIST else self.kind.value

    def _lose(self, pct: int) -> None:
        if self.baseline is not None:
            self.targets[WEIGHT].show_value(round(self.baseline.reported[WEIGHT] * (1 - pct / 100), 1))
            self._simulate()

    def _keep(self) -> None:
        filing, what_if = self.work.filing, self.what_if
        if what_if is None or filing.slot.saved is None:
            return
        name = what_if.goal.name if isinstance(what_if.goal, Target) else WEIGHT
        key, day, value = filing.slot.saved.patient.key, filing.day, round(what_if.changes[name].after, 1)
        shown = "" if self.work.visit.hide_sensitive else f": {format_value(name, value, self.work.settings.units)}"
        self.work.archive.change(
            lambda records, _: records.course.set_goal(key, value, name, day),
            lambda _: self.notice.say(f"Kept as the goal{shown}.", "ok"),
        )

    def _show_controls(self) -> None:
        for name, control in self._controls.items():
            control.setVisible(name == self._chosen)
        self._losses.setVisible(self._chosen == WEIGHT)

    def _simulate(self) -> None:
        self._show_controls()
        self.notice.say("")
        if self.baseline is None or self._loading.busy:
            return
        name, plan = self._chosen, self._offered[self.plans.currentIndex()] if self._offered else None
        self._facts.setText("\n".join(plan_facts(plan)) if plan else "")
        if goal := plan if name == _PLAN else Target(name, self.targets[name].value):
            self._steps.take(partial(simulate, self.baseline, goal), self._show)
        else:
            self._refuse(refusal(self.baseline) or "No plan suits this patient.")

    def _show(self, what_if: WhatIf | None) -> None:
        self.what_if = what_if
        units, hidden = self.work.settings.units, self.work.visit.hide_sensitive
        self.table.show_rows(change_rows(what_if, units, hidden, self.work.settings.waist_site) if what_if else [])
        self._basis.setText(basis(what_if) if what_if else "")
        self.on_report.setEnabled(what_if is not None)
        self.keep.setEnabled(what_if is not None and self.work.filing.slot.saved is not None)
        self._tell_report()
        self._draw()

    def _refuse(self, reason: str) -> None:
        self._show(None)
        self.show_bodies(None, None, ("", ""), reason)
        if self.work.visit.hide_sensitive:
            self._warn(reason)

    def _tell_report(self) -> None:
        self.work.reporting.set_extra_page("what_if", self.what_if if self.on_report.isChecked() else None)

    def _draw(self) -> None:
        self._matching.drop()
        if (what_if := self.what_if) is None:
            return
        if not self.compare.isChecked():
            self.show_bodies(what_if.now, what_if.after, ("Now", "After"))
            return
        path = self.work.settings.body_library

        def show(match: Match) -> None:
            captions = ("After: own body", f"After: {match.label}, {distance_text(match, self.work.settings.units)}")
            self.show_bodies(what_if.after, match.body, captions, f"The library has no mesh for {match.label}.")

        self._matching.submit(unwatched(lambda: nearest_after(what_if, library_at(path)).with_body()), show)

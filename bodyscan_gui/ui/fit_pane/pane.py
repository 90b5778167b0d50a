"""The Fit pane: the body, the movable tape, and the figures behind them."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QStackedWidget, QTabWidget

from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.quantities import with_one_waist
from bodyscan_gui.core.results import Result
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.explore.launcher import Launcher
from bodyscan_gui.ui.fit_pane.exports import ExportMenu
from bodyscan_gui.ui.fit_pane.measures import MeasureTable
from bodyscan_gui.ui.fit_pane.outlines import Outlines
from bodyscan_gui.ui.fit_pane.scene import RESIDUAL_RANGE_MM, Scene, residual_colours, skin_colours
from bodyscan_gui.ui.fit_pane.section import MovableTape
from bodyscan_gui.ui.fit_pane.solver_charts import SolverCharts
from bodyscan_gui.ui.fit_pane.viewport import Viewport
from bodyscan_gui.ui.look.colours import ATTENTION, INSIDE
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.job_progress import Waiting
from bodyscan_gui.ui.widgets.notices import MessageList, Notice, Placeholder
from bodyscan_gui.ui.widgets.overlay import legend
from bodyscan_gui.ui.widgets.parts import column, configured, frame, label, menu_button, row
from bodyscan_gui.ui.widgets.segments import Segments


class FitPane(QStackedWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self._colouring = Latest(work.jobs, Lane.PICTURES)
        self._result: Result | None = None
        self.viewport, self.tape = Viewport(work.jobs), MovableTape(work)
        self.table, self._outlines, self._charts = MeasureTable(), Outlines(work), SolverCharts()
        self.explore = Launcher(work)
        self.waiting, self.no_body = Waiting(work, "human", self.explore.without_patient), Placeholder("human")
        self._messages, self._provenance = MessageList(most=2), label("", "small", wrap=True)
        self._stage = QStackedWidget()
        self._stage.addWidget(self._body_card())
        self._stage.addWidget(frame(column(self.no_body), "card"))
        self._ready = frame(row(self._stage, self._figures_card(), gap=14))
        self.addWidget(self.waiting)
        self.addWidget(self._ready)
        self.tape.moved.connect(self.viewport.show_level)
        self.table.picked.connect(self.tape.move_to)
        work.fitting.changed.connect(self._follow_result)
        work.visit.hiding_changed.connect(self._refresh)
        work.settings.changed.connect(self._follow_setting)
        work.settings.follow("research_controls", self._offer_research)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_result()

    def _body_card(self) -> QFrame:
        self.turn = Segments({0: "Front", 90: "Side", 180: "Back"}, 0)
        self.turn.chosen.connect(self.viewport.turn_to)
        self.residuals, self.tape_lines = QCheckBox("Residuals"), configured(QCheckBox("Tape lines"), checked=True)
        for box in (self.residuals, self.tape_lines):
            box.toggled.connect(self._draw_body)
        reach = f"{RESIDUAL_RANGE_MM:.0f} mm"
        self._legend = frame(legend({f"Mask {reach} outside": ATTENTION, f"{reach} inside": INSIDE}))
        self.tape.setFixedWidth(210)
        controls = row(self.turn, self.tape_lines, self.residuals, None, gap=16)
        body = column(controls, row(self.viewport, column(14, self.tape.slider, 14, gap=0)), self._legend)
        return frame(row(body, self.tape, gap=18, margin=14), "card")

    def _figures_card(self) -> QFrame:
        self.tabs = QTabWidget()
        for page, title in ((self.table, "Measures"), (self._outlines, "Outlines"), (self._charts, "Solver")):
            self.tabs.addTab(page, title)
        menu, self._outcome = ExportMenu(self, self._work), Notice()
        menu.exported.connect(lambda outcome: self._outcome.say(outcome, "ok"))
        self.export = menu_button("Export", "export-variant", menu)
        foot = row(self._provenance, self.export, grows=[self._provenance])
        card = frame(column(self._messages, self.tabs, self.explore, self._outcome, foot, margin=14), "card")
        card.setFixedWidth(480)
        return card

    def _follow_result(self) -> None:
        """While hidden, the pane drops an old result but draws no new one, which would slow the brush."""
        final = self._work.fitting.final
        if final is not self._result and (final is None or self.isVisible()):
            self._result = final
            self._refresh()

    def _offer_research(self, is_wanted: bool) -> None:
        self.residuals.setChecked(False)
        for control in (self.residuals, self.explore.without_patient):
            control.setVisible(is_wanted)

    def _follow_setting(self, name: str) -> None:
        if name in ("units", "appearance", "waist_site", "research_controls"):
            self._refresh()

    def _refresh(self) -> None:
        result, visit = self._result, self._work.visit
        result = None if result is None or result.status is Status.FAILED else result
        body, fit = (result.body, result.fit) if result else (None, None)
        self.setCurrentWidget(self._ready if result else self.waiting)
        self._stage.setCurrentIndex(int(body is None or visit.hide_sensitive))
        if visit.hide_sensitive:
            self.no_body.say(
                "The body picture is hidden", "This patient's body picture, weight and fat stay off screen."
            )
        else:
            self.no_body.say("A tape-only visit", "There are no photos, so there is no body to show.")
        self.table.show_result(result, self._work.settings, visit.hides)
        self._messages.show_messages(result.messages if result else ())
        self._outcome.say("")
        self._charts.show_fit(fit)
        self._outlines.refresh()
        if result:
            for page, is_wanted in ((self._outlines, True), (self._charts, self._work.settings.research_controls)):
                self.tabs.setTabVisible(self.tabs.indexOf(page), is_wanted and fit is not None)
            calibration = f"calibration {used.name}" if (used := result.provenance.calibration) else "no calibration"
            trained = result.trained_model and f"\nTrained model {result.trained_model}"
            self._provenance.setText(f"Model {result.model_version}, {calibration}{trained}")
        self.tape.show_body((result.patient.sex, body) if result and body else None)
        self._draw_body()

    def _draw_body(self) -> None:
        body, fit = (self._result.body, self._result.fit) if self._result else (None, None)
        self._legend.setVisible(fit is not None and self.residuals.isChecked())
        self._colouring.drop()
        self.residuals.setEnabled(fit is not None)
        if body is None:
            self.viewport.show_scene(None)
            return
        names = with_one_waist(body.tapes_m, self._work.settings.waist_site) if self.tape_lines.isChecked() else ()
        tapes = tuple(body.tapes_m[name] for name in names)
        if fit is None or not self.residuals.isChecked():
            self.viewport.show_scene(Scene(body, skin_colours(body), tapes))
            return

        def colour(progress: Progress) -> Scene:
            from bodyscan_gui.fitting.residuals import vertex_residuals_mm

            return Scene(body, residual_colours(vertex_residuals_mm(fit, body)), tapes)

        self._colouring.submit(colour, self.viewport.show_scene)

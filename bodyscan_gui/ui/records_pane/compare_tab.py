"""Two visits: their bodies, and the change in every value."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QHeaderView, QStackedWidget, QWidget

from bodyscan_gui.core.bodies import Body
from bodyscan_gui.core.measured import MeasuringMethod
from bodyscan_gui.core.quantities import with_one_waist
from bodyscan_gui.followup.change import Change, Verdict, changes_between
from bodyscan_gui.followup.history import Point
from bodyscan_gui.report import trend_text
from bodyscan_gui.report.units import format_day, format_number, label_of
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.look.colours import colours
from bodyscan_gui.ui.records_pane.dossier import Dossier
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.body_pair import BodyPair
from bodyscan_gui.ui.widgets.notices import Placeholder
from bodyscan_gui.ui.widgets.parts import column, configured, frame, label, row
from bodyscan_gui.ui.widgets.table import TextTable, embolden

_CAUTION = "The pictures include noise. The verdicts allow for it."
_OTHER_METHOD = "These bodies were measured in different ways. To compare their girths, use Recompute under Trends."


class CompareTab(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work, self._loading = work, Latest(work.jobs, Lane.RECORDS)
        self._dossier: Dossier | None = None
        self.first, self.second = (configured(QComboBox(), accessibleName=name) for name in ("From", "To"))
        self.pair, self.absent, self._stage = BodyPair(work.jobs), Placeholder("human"), QStackedWidget()
        self._stage.addWidget(self.pair)
        self._stage.addWidget(self.absent)
        self.table = TextTable("Changes", {"": 0, "From": -49, "To": -49, "Change": -80, " ": -108})
        for place in range(1, self.table.columnCount()):  # An inferred change is a range, which needs more room.
            self.table.header().setSectionResizeMode(place, QHeaderView.ResizeMode.ResizeToContents)
        note = self._note = label(_CAUTION, "small", wrap=True)
        boxes = self.first, self.second
        for box in boxes:
            box.activated.connect(self._compare)
        figures = frame(column(row(self.first, label("to"), self.second, grows=boxes), self.table, note))
        figures.setMinimumWidth(370)
        figures.setMaximumWidth(560)
        halves = row(self._stage, figures, gap=12)
        halves.setStretch(0, 4)
        halves.setStretch(1, 5)  # The table's longest labels need it on a laptop's screen.
        self.setLayout(column(8, halves, gap=0))

    def show_dossier(self, dossier: Dossier) -> None:
        self._dossier, points = dossier, dossier.history.everything
        baseline = points.index(dossier.history.baseline_among(points)) if points else 0
        for box, at in ((self.first, baseline), (self.second, len(points) - 1)):
            box.clear()
            box.addItems([format_day(each.date) + (" (recomputed)" if each.is_recomputed else "") for each in points])
            box.setCurrentIndex(at)
        self._compare()

    def _compare(self) -> None:
        self._loading.drop()
        self.pair.show_bodies(None, None, ("", ""))
        if self._dossier is None or len(points := self._dossier.history.everything) < 2:
            self.table.fill([])
            self._explain("Nothing to compare yet", "It takes two visits.")
            return
        first, second = points[self.first.currentIndex()], points[self.second.currentIndex()]
        notes = trend_text.girth_notes(self._list_changes(first, second, self._dossier.hides))
        is_comparable = first.summary.provenance.is_comparable(second.summary.provenance, "hip_cm")
        self._note.setText(" ".join(notes or [_CAUTION]) if is_comparable else _OTHER_METHOD)
        if self._dossier.patient.hide_sensitive:
            self._explain(
                "The body pictures are hidden", "This patient's body picture, weight and fat stay off screen."
            )
            return

        def load(progress: Progress) -> list[Body | None]:
            return [self._work.archive.records().follow_up.body(point) for point in (first, second)]

        days = format_day(first.date), format_day(second.date)
        self._stage.setCurrentWidget(self.pair)
        self._loading.submit(load, partial(self._take_bodies, days))

    def _list_changes(self, before: Point, after: Point, hides: Callable[[str], bool]) -> list[Change]:
        units, by_name = self._work.settings.units, changes_between(before.summary, after.summary)
        changes = [by_name[name] for name in with_one_waist(by_name, self._work.settings.waist_site) if not hides(name)]
        rows: list[tuple[Change | None, list[str]]] = []
        for change in sorted(changes, key=lambda each: each.verdict is Verdict.UNTESTED):
            name, verdict = change.name, "" if change.verdict is Verdict.UNTESTED else change.verdict.label
            verdict = MeasuringMethod(change.method).label if change.method else verdict
            ends = [format_number(name, value, units) for value in (change.before, change.after)]
            rows.append((change, [label_of(name), *ends, trend_text.format_difference(change, units), verdict]))
            first, second = (
                {m.method: m.value for m in each.measurements if m.name == name} for each in (before, after)
            )
            for method in (each for each in first | second if each != change.method):
                ends = [format_number(name, each[method], units) if method in each else "" for each in (first, second)]
                rows.append((None, [f"    {method.label}", *ends, "", "Measured"]))
        self.table.fill(rows)
        scheme = colours()
        for change, item in zip(self.table.objects, self.table.items_shown, strict=True):
            is_real = change is not None and change.verdict is Verdict.REAL
            item.setForeground(4, QColor(scheme.accent if is_real else scheme.muted))
            item.setToolTip(0, item.text(0))
            if is_real:
                embolden(item, 3, 4)
            if change and (least := trend_text.format_least(change, units)):
                item.setToolTip(4, f"A change is real beyond {least}.")
        return changes

    def _take_bodies(self, days: tuple[str, str], bodies: list[Body | None]) -> None:
        before, after = bodies
        self.pair.show_bodies(before, after, days)
        if before is None or after is None:
            self._explain("No bodies to show", "Both visits need pictures or a 3D scan.")

    def _explain(self, title: str, text: str) -> None:
        self.absent.say(title, text)
        self._stage.setCurrentWidget(self.absent)

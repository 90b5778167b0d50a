"""A patient's course: weight lost, flags, treatments, weights, the goal and the next date."""

import datetime
import html
from collections.abc import Callable

from PySide6.QtWidgets import QSizePolicy, QWidget

from bodyscan_gui.followup.course import Course
from bodyscan_gui.followup.loss import Weighing, percent_lost
from bodyscan_gui.followup.summary import WEIGHT
from bodyscan_gui.followup.treatment import Treatment
from bodyscan_gui.report import course_text
from bodyscan_gui.report.units import Units, format_day, format_weight
from bodyscan_gui.ui.records_pane import course_forms
from bodyscan_gui.ui.records_pane.dossier import Dossier
from bodyscan_gui.ui.records_pane.trends_tab import TrendPlot
from bodyscan_gui.ui.records_pane.weigh_in import WeighInDialog
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import button, column, frame, icon_button, label, row
from bodyscan_gui.ui.widgets.table import TextTable

_TABLES_HEIGHT_PX = 176


class CourseTab(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self._dossier: Dossier | None = None
        self.headline, self.details = label("", "heading", wrap=True), label("", "muted", wrap=True)
        self.flags, self.plot = Notice(), TrendPlot()
        self.plot.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.treatments = TextTable("Treatments", {"Treatment": 170, "Start": 96, "Last dose": 90, "Notes": 0})
        self.weights = TextTable("Weights", {"Date": 0, "Weight": -72, "Lost": -62})
        self.weigh = button("Weigh-in…", self._with(self._weigh), "scale-bathroom", "primary")
        self.goal = button("Goal…", self._with(lambda each: course_forms.ask_goal(self, work, each)), "flag-outline")
        self.book = button("Next date…", self._with(self._book), "calendar-outline")
        self.treat = button("", self._with(lambda each: course_forms.ask_treatment(self, work, each)), "plus")
        self.dose = button("New dose…", self._with(self._dose))
        self.correct = button("Correct or stop…", self._with(self._correct))
        self.remove = icon_button("delete-outline", "Remove this treatment", self._with(self._remove_treatment))
        self.unweigh = icon_button("delete-outline", "Remove this weigh-in", self._with(self._remove_weigh_in))
        self.merge = icon_button("call-merge", "Move the course to this patient's other record", self._with(self._move))
        treated = column(self.treatments, row(self.treat, self.dose, self.correct, self.remove, None))
        weighed = frame(column(self.weights, row(self.weigh, None, self.unweigh)))
        weighed.setFixedWidth(262)
        tables = self._tables = frame(row(treated, weighed, gap=18))
        words = column(self.headline, self.details, gap=2)
        head = row(words, column(row(self.goal, self.book, self.merge), None), grows=[words])
        self.setLayout(column(4, head, self.flags, self.plot, tables, grows=[self.plot, tables]))
        self.treatments.itemActivated.connect(self.correct.click)
        for table in (self.treatments, self.weights):
            table.currentItemChanged.connect(self._offer)

    def show_dossier(self, dossier: Dossier) -> None:
        self._dossier = dossier
        course, units, hidden = dossier.history.course, self._work.settings.units, dossier.hides(WEIGHT)
        today, next_date = datetime.date.today(), dossier.next_date
        booked = f"Next date {format_day(next_date)}{', overdue' if next_date < today else ''}." if next_date else ""
        if hidden:
            headline, details = "This patient's weight stays off the screen", []
        elif loss := course.loss:
            headline, details = course_text.loss_text(loss, units), course_text.progress_lines(course, units)
        else:
            headline = course_text.last_weight_text(course, units) or "No weight on record yet."
            details = course_text.progress_lines(course, units)
        self.headline.setText(headline)
        self.details.setText(" ".join([*details, booked]).strip())
        flags = course_text.flag_texts(course.loss, units)
        self.flags.say("There is a flag: point here to read it." if hidden and flags else " ".join(flags), "review")
        self.flags.setToolTip(" ".join(flags) if hidden else "")
        self.plot.shown = (dossier.history.trend(WEIGHT), units) if course.weighings and not hidden else None
        self.plot.setVisible(self.plot.shown is not None)
        self.plot.update()
        self._tables.setMaximumHeight(_TABLES_HEIGHT_PX if self.plot.shown else self.maximumHeight())
        self.treatments.fill(((each, _treatment_cells(each)) for each in reversed(course.treatments)), 0)
        for each, item in zip(self.treatments.objects, self.treatments.items_shown, strict=True):
            doses = (f"{format_day(day)}: {html.escape(dose)}" for day, dose in each.doses)
            item.setToolTip(2, f"<p>{'<br>'.join(doses)}</p>" if each.doses else "")
            item.setToolTip(3, f"<p>{html.escape(each.notes)}</p>" if each.notes else "")
        rows = ((each, _weight_cells(course, each, units)[: 1 if hidden else 3]) for each in reversed(course.weighings))
        self.weights.fill(rows, 0)
        self._offer()

    def _with(self, act: Callable[[Dossier], object]) -> Callable[[], object]:
        return lambda: self._dossier and act(self._dossier)

    def _offer(self) -> None:
        treatment, weighing = self.treatments.current, self.weights.current
        self.treat.setText(" Add…" if treatment else " Start a treatment…")
        self.dose.setVisible(treatment is not None and treatment.kind != "surgery" and treatment.end is None)
        for each in (self.correct, self.remove):
            each.setVisible(treatment is not None)
        self.unweigh.setVisible(weighing is not None and weighing.is_weigh_in)

    def _weigh(self, dossier: Dossier) -> None:
        WeighInDialog(self, self._work, dossier.patient.key, lambda _: None).open()

    def _book(self, dossier: Dossier) -> None:
        course_forms.ask_next_date(self, self._work, dossier.patient.key, dossier.patient.identity, dossier.next_date)

    def _move(self, dossier: Dossier) -> None:
        course_forms.ask_to_move(self, self._work, dossier.patient)

    def _dose(self, dossier: Dossier) -> None:
        course_forms.ask_dose(self, self._work, dossier.patient.key, self.treatments.current)

    def _correct(self, dossier: Dossier) -> None:
        course_forms.ask_treatment(self, self._work, dossier, self.treatments.current)

    def _remove_treatment(self, dossier: Dossier) -> None:
        course_forms.ask_to_remove(self, self._work, dossier.patient.key, self.treatments.current)

    def _remove_weigh_in(self, dossier: Dossier) -> None:
        course_forms.ask_to_remove(self, self._work, dossier.patient.key, self.weights.current.date)


def _treatment_cells(treatment: Treatment) -> list[str]:
    stopped = f"Stopped {format_day(treatment.end)}. " if treatment.end else ""
    dose = treatment.doses[-1][1] if treatment.doses else ""
    return [treatment.name, format_day(treatment.start), dose, stopped + treatment.notes]


def _weight_cells(course: Course, weighing: Weighing, units: Units) -> list[str]:
    baseline = course.loss and course.loss.baseline
    lost = ""
    if baseline and weighing.date > baseline.date:
        lost = f"{percent_lost(baseline.weight_kg, weighing.weight_kg):.1f} %".replace("-", "−")
    day = format_day(weighing.date) + ("" if weighing.is_weigh_in else ", visit")
    return [day, format_weight(weighing.weight_kg, units), "baseline" if weighing == baseline else lost]

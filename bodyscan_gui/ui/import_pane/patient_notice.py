"""Under the name and ID: a returning patient, a clash with a record, or a likely duplicate."""

from functools import partial

from PySide6.QtWidgets import QWidget

from bodyscan_gui.report.course_text import last_weight_text
from bodyscan_gui.report.units import format_day
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.ui.records_pane.forms import label_with_birth
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import button, column, empty, frame, label, row

_MOST_OFFERED = 3


class PatientNotice(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self.notice, self._offers = Notice(), column(gap=4)
        self.setLayout(column(self.notice, self._offers, gap=4))
        work.recognition.changed.connect(self._refresh)
        work.filing.resumed.connect(self._refresh)
        work.visit.hiding_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        finding, filing = self._work.recognition.finding, self._work.filing
        empty(self._offers)
        if finding.clash:
            self.notice.say(finding.clash, "failed")
        elif filing.revision > 1:
            self.notice.say(f"Amending the visit of {format_day(filing.day)}: revision {filing.revision}.")
        elif finding.carried_over:
            count = finding.carried_over.visit_count
            last = last_weight_text(finding.carried_over.course.as_of(filing.day), self._work.settings.units)
            is_hidden = finding.asks_for_hiding or self._work.visit.hide_sensitive
            text = f"Returning patient, with {count_of(count, 'other visit')}." if count else "Returning patient."
            self.notice.say(f"{text} {last}" if last and not is_hidden else text, "ok")
        else:
            self.notice.say("This may be a patient who is on record already." if finding.duplicates else "", "review")
        for record in finding.duplicates[:_MOST_OFFERED]:
            who = label(label_with_birth(record.identity), "small", wrap=True)
            offer = row(who, button("Use this record", partial(self._work.recognition.pick, record)), grows=[who])
            self._offers.addWidget(frame(offer))
        self.setVisible(bool(self.notice.text))

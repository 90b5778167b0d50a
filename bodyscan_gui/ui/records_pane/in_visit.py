"""What the records show inside a visit: who is at work, whose visit it is, whether it is saved, and signing."""

import datetime
from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QWidget

from bodyscan_gui.records.roles import Role
from bodyscan_gui.report.course_text import last_weight_text
from bodyscan_gui.report.units import format_day
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.ui.access.accounts import AccountMenu
from bodyscan_gui.ui.records_pane.forms import label_with_birth, staff_box
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import FormDialog, required
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import button, captioned, column, empty, frame, label, menu_button, restyle, row

_MOST_OFFERED = 3
_COPIED = "Somebody else changed this visit meanwhile. Your work is now a second visit beside theirs: discard one."


def ask_staff(
    parent: QWidget, work: Workstation, title: str, text: str, actions: Mapping[str, Callable[[], object]]
) -> None:
    """`actions` has each button's text and what it does once the name is taken. The first is the main one."""

    def show(names: list[str]) -> None:
        box = staff_box(names, work.archive.staff)
        box.setEnabled(work.archive.login is None)

        def submit(then: Callable[[], object]) -> None:
            work.archive.pick_staff(required(box.currentText(), "Pick or type your name."))
            then()

        main, *others = ((action, partial(submit, then)) for action, then in actions.items())
        form = FormDialog(parent, title, text, *main, captioned("Your name", box, 80))
        for other in others:
            form.add_action(*other)
        form.open()

    if work.archive.login:
        show([])
    else:
        work.archive.ask(lambda records: records.audit.staff_names(), show)


def ask_to_sign(parent: QWidget, work: Workstation) -> None:
    sign = partial(work.signing.sign, work.fitting.final)
    text = (
        "This freezes the visit and its report; a later change makes a new revision. "
        "The photos are dropped, from the report too, unless the clinic has chosen to keep them."
    )
    title = f"Sign the visit of {work.filing.identity.label}?"
    if not work.archive.role.includes(Role.CLINICIAN):
        work.warned.emit("Only a clinician may sign. The visit is saved, and waits under Today.")
        return
    ask_staff(parent, work, title, text, {"Sign": partial(sign, False), "Sign and print…": partial(sign, True)})


class FilingStatus(QWidget):
    """For the foot of the window."""

    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        text = "The audit trail names you from now on, until the window is closed."
        pick = partial(ask_staff, self, work, "Who is at work?", text, {"That is me": lambda: None})
        self.state, self.staff = label("", "small"), button("", pick, "badge-account-outline", "quiet")
        self.sign_in = button("End the demo", work.visit.clear, "login", "quiet")
        self.menu = AccountMenu(self, work)
        self.account = menu_button("", "account-lock-outline", self.menu)
        restyle(self.account, "role", "quiet")
        self.setLayout(row(self.state, self.staff, self.account, self.sign_in))
        for signal in (work.filing.changed, work.archive.staff_changed, work.visit.details_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        filing = self._work.filing
        if filing.problem:
            state = "Waiting for the server" if filing.saver.is_kept else "Not saved"
        elif filing.is_demo:
            state = "A demo is not saved"
        elif filing.visit_id and filing.day != datetime.date.today():
            state = f"Saved under {format_day(filing.day)}"
        else:
            state = "Saved" if filing.visit_id else ""
        self.state.setText(state)
        restyle(self.state, "tone", "failed" if filing.problem else "")
        name = self._work.archive.staff.replace("&", "&&")
        self.account.setText(f" {name[:24]}")
        self.account.setVisible(self._work.archive.login is not None)
        self.sign_in.setVisible(self._work.archive.needs_account and not self._work.archive.staff)
        self.staff.setVisible(not self._work.archive.needs_account)
        self.staff.setText(f" {name[:24] or 'Pick your name'}")


class RecordsNotice(Notice):
    """Across the window: a visit that cannot be saved, or one that a crash interrupted."""

    def __init__(self, work: Workstation) -> None:
        resume = button("Continue it", self._resume)
        super().__init__(resume)
        self._work, self.resume = work, resume
        work.filing.changed.connect(self._refresh)
        work.archive.stop_changed.connect(self._refresh)
        work.archive.away_changed.connect(self._refresh)
        work.filing.copied.connect(lambda: work.warned.emit(_COPIED))
        self._refresh()

    def _resume(self) -> None:
        visit_id, self._work.interrupted_visit = self._work.interrupted_visit, ""
        self._work.filing.resume(visit_id)
        self._refresh()

    def _refresh(self) -> None:
        work = self._work
        if work.filing.visit_id:
            work.interrupted_visit = ""
        self.resume.setVisible(not (work.filing.problem or work.archive.away))
        if work.archive.stop:
            self.say("")
        elif work.archive.away and work.filing.saver.is_kept:
            self.say(f"{work.archive.away} Visits are kept on this computer, and filed when it is back.", "review")
        elif work.filing.problem:
            self.say(f"Not saved, though BodyScan keeps trying. {work.filing.problem}", "failed")
        else:
            self.say("A visit was still open when BodyScan last ran. It is saved." if work.interrupted_visit else "")


class PatientNotice(QWidget):
    """Under the name and ID: a returning patient, a clash with a record, or a likely duplicate."""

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

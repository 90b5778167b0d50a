"""The PDF of the final result, and the doubts that stand in the way of printing it."""

from dataclasses import replace
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal

from bodyscan_gui.core.messages import Message, Status
from bodyscan_gui.core.results import Result
from bodyscan_gui.followup.course import Advice
from bodyscan_gui.followup.history import History
from bodyscan_gui.intake.units import parse_birth_date
from bodyscan_gui.report.options import ReportOptions
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.state.fitting import Fitting
from bodyscan_gui.ui.state.jobs import JobRunner, Lane, Latest
from bodyscan_gui.ui.state.settings import Settings
from bodyscan_gui.ui.state.visit import Visit

_SETTINGS_USED = ("clinic_name", "clinic_address", "language", "logo", "paper", "units", "waist_site", "ancestry")


class Reporting(QObject):
    changed = Signal()
    advised = Signal()
    """Staff have changed the words, the next date or the language."""

    def __init__(self, visit: Visit, fitting: Fitting, settings: Settings, jobs: JobRunner) -> None:
        super().__init__()
        self._visit, self._fitting, self._settings = visit, fitting, settings
        self._latest = Latest(jobs, Lane.REPORT)
        self._is_watched = False
        self.result: Result | None = None
        self.pdf: bytes | None = None
        """Of exactly the result and options on screen; None from the moment that either changes."""
        self.problem = ""
        self.accepted_by = ""
        self.include_photos = self.hide_body_picture = False
        self._extra_pages: dict[str, Any] = {}
        self._history: History | None = None
        self.advice, self.language = Advice(), ""
        self.is_rewording = False
        """Whether the PDF is being made, or was last made, only for a change of advice or language."""
        self.is_advised = False
        """Whether the advice and language come from staff at this screen, and no longer from the records."""
        self.with_clinician_pages = False
        """For a patient whose weight is hidden, whom those pages must not reach by mistake."""
        self.is_done = False
        """Whether staff have seen a report that was ready to go out. What follows may be the next patient's."""
        fitting.changed.connect(self._follow_result)
        visit.hiding_changed.connect(self.remake)
        visit.cleared.connect(self._forget_choices)
        settings.changed.connect(self._follow_setting)

    @property
    def doubts(self) -> list[Message]:
        return [message for message in self.result.messages if message.status is Status.REVIEW] if self.result else []

    @property
    def options(self) -> ReportOptions:
        return replace(
            self._settings.page_options,
            hide_sensitive=self._visit.hide_sensitive,
            hide_body_picture=self.hide_body_picture,
            patient_page_only=self._visit.hide_sensitive and not self.with_clinician_pages,
            include_photos=self.include_photos,
            accepted_doubts=frozenset(doubt.code for doubt in self.doubts if self.accepted_by),
            accepted_by=self.accepted_by,
            date=self._visit.details.day,
            history=self._history,
            birth_date=parse_birth_date(self._visit.details.typed.get("age_y", "")),
            advice=self.advice,
            language=self.language or self._settings.language,
            **self._extra_pages,
        )

    @property
    def has_pdf(self) -> bool:
        """Or will have in a moment, so that buttons do not blink while the clinician types."""
        return self.pdf is not None or (self.is_rewording and not self.problem)

    @property
    def can_print(self) -> bool:
        return self.has_pdf and self.result is not None and not self.options.open_doubts(self.result)

    def watch(self, is_watched: bool) -> None:
        """The PDF is made only while someone looks at it."""
        self._is_watched = is_watched
        if is_watched and self.pdf is None and not self._latest.busy:
            self.remake()

    def accept_doubts(self, staff_name: str) -> None:
        """Holds for this result alone: a new one asks again. An empty name withdraws it."""
        self.accepted_by = staff_name.strip()
        self.remake()

    def set_include_photos(self, include: bool) -> None:
        self.include_photos = include
        self.remake()

    def set_hide_body_picture(self, hide: bool) -> None:
        self.hide_body_picture = hide
        self.remake()

    def set_clinician_pages(self, include: bool) -> None:
        self.with_clinician_pages = include
        self.remake()

    def set_extra_page(self, option: Literal["what_if", "body_type"], content: object) -> None:
        """Holds for this result alone. None takes the page out."""
        if self._extra_pages.get(option) is not content:
            self._extra_pages[option] = content
            self.remake()

    def set_advice(self, advice: Advice) -> None:
        self._advise(advice, self.language)

    def set_language(self, code: str) -> None:
        self._advise(self.advice, code)

    def take_from_records(self, result: Result, history: History, advice: Advice, language: str) -> None:
        before = self._history, self.advice, self.language
        if result is self.result:
            self._history = history if history.is_worth_showing or history.course.has_plan else None
            if not self.is_advised:
                self.advice, self.language = advice, language
        if before != (self._history, self.advice, self.language):
            self.remake()

    def _advise(self, advice: Advice, language: str) -> None:
        if (advice, language) != (self.advice, self.language):
            self.advice, self.language, self.is_advised = advice, language, True
            self.advised.emit()
            self.remake(is_rewording=self.pdf is not None or self.is_rewording)

    def remake(self, *, is_rewording: bool = False) -> None:
        self._latest.drop()
        self.is_rewording = is_rewording
        self.pdf, self.problem = None, ""
        result, options = self.result, self.options
        if self._is_watched and result is not None and result.status is not Status.FAILED:

            def work(progress: Progress) -> bytes:
                from bodyscan_gui.report.pdf import report_bytes

                return report_bytes(result, options)

            self._latest.submit(
                work,
                self._accept,
                title="Making the report",
                on_failed=self._give_up,
                on_cancelled=lambda: self._give_up("The report was cancelled."),
            )
        self.changed.emit()

    def _follow_result(self) -> None:
        if self._fitting.final is self.result:
            self.changed.emit()
        else:
            self.result, self.accepted_by, self._history = self._fitting.final, "", None
            self._extra_pages.clear()
            self.remake()

    def _follow_setting(self, name: str) -> None:
        if name in _SETTINGS_USED:
            self.remake()

    def _forget_choices(self) -> None:
        self.include_photos = self.hide_body_picture = self.with_clinician_pages = self.is_done = False
        self.advice, self.language, self.is_advised = Advice(), "", False

    def _accept(self, pdf: bytes) -> None:
        self.pdf = pdf
        self.is_done |= self._is_watched and self.can_print
        self.changed.emit()

    def _give_up(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()

"""The printed report."""

import io

from bodyscan_gui.core.language import speaking
from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.results import Result
from bodyscan_gui.errors import InputError
from bodyscan_gui.report.clinician_page import draw_clinician_page
from bodyscan_gui.report.options import ReportOptions
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.patient_page import draw_patient_page
from bodyscan_gui.report.progress_page import draw_progress_page
from bodyscan_gui.report.sheet import ONE_PDF_AT_A_TIME
from bodyscan_gui.report.trend_page import draw_trend_page
from bodyscan_gui.support.files import FilePath, write_bytes

__all__ = ["ReportOptions", "report_bytes", "write_report"]

_DEFAULTS = ReportOptions()


def report_bytes(result: Result, options: ReportOptions = _DEFAULTS) -> bytes:
    if result.status is Status.FAILED:
        cause = next(message.text for message in result.messages if message.status is Status.FAILED)
        raise InputError(f"A failed result has no report. {cause}")
    file = io.BytesIO()
    with ONE_PDF_AT_A_TIME:
        pages = Pages(file, result, options)
        history = options.history if options.history and options.history.is_worth_showing else None
        with speaking(options.language):
            shows_progress = history is not None and draw_progress_page(pages, history)
            draw_patient_page(pages, with_advice=not shows_progress)
            _draw_extra_pages(pages)
        if not options.patient_page_only:
            draw_clinician_page(pages)
            if history and len(history.everything) > 1:
                draw_trend_page(pages, history)
            if options.include_photos:
                from bodyscan_gui.report.photo_page import draw_photo_page

                draw_photo_page(pages)
        pages.finish()
    return file.getvalue()


def extra_pages_bytes(result: Result, options: ReportOptions) -> bytes:
    """The what-if and body-type pages that `options` holds, without the rest of the report."""
    file = io.BytesIO()
    with ONE_PDF_AT_A_TIME, speaking(options.language):
        pages = Pages(file, result, options)
        _draw_extra_pages(pages)
        pages.finish()
    return file.getvalue()


def _draw_extra_pages(pages: Pages) -> None:
    what_if, body_type = pages.options.what_if, pages.options.body_type
    if any(each and not each.baseline.is_of(pages.result) for each in (what_if, body_type)):
        raise InputError("The what-if or body type is of another visit than this report.")
    if what_if:
        from bodyscan_gui.report.what_if_page import draw_what_if_page

        draw_what_if_page(pages, what_if)
    if body_type:
        from bodyscan_gui.report.body_type_page import draw_body_type_page

        draw_body_type_page(pages, body_type)


def write_report(result: Result, path: FilePath, options: ReportOptions = _DEFAULTS) -> None:
    """Write a result's PDF report.

    Args:
        result: The result of an analysis.
        path: The file to write. Any that is there is replaced.
        options: The report's options.

    Raises:
        InputError: If the result failed, the logo cannot be read, or the file cannot be written.
    """
    write_bytes(path, report_bytes(result, options))

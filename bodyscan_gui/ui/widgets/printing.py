"""Printing through the system's dialog."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMarginsF, QRectF
from PySide6.QtGui import QImage, QPageLayout, QPageSize, QPainter
from PySide6.QtPdf import QPdfDocument
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QMessageBox, QWidget

from bodyscan_gui.errors import InputError
from bodyscan_gui.report.options import Paper
from bodyscan_gui.support.files import write_bytes
from bodyscan_gui.support.progress import Cancelled, Progress
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.pdf import load_pdf

_DOTS_PER_INCH = 400
_TO_A_FILE = QPrinter.OutputFormat.PdfFormat
_PAGE_SIZES = {Paper.A4: QPageSize.PageSizeId.A4, Paper.LETTER: QPageSize.PageSizeId.Letter}


def choose_printer(parent: QWidget, printer: QPrinter) -> bool:
    """Whether the user goes ahead."""
    # Without a printer, Linux's dialog offers a file; the others never show.
    if sys.platform != "linux" and printer.outputFormat() is _TO_A_FILE:
        QMessageBox.warning(parent, "BodyScan", "This computer has no printer. Add one in the system's settings.")
        return False
    dialog = QPrintDialog(printer, parent)
    accepted = dialog.exec()
    dialog.deleteLater()
    return bool(accepted)


def keep_private(printer: QPrinter) -> None:
    """Qt would make a file that it prints to readable by everybody."""
    name = printer.outputFileName()
    if printer.outputFormat() is _TO_A_FILE and name and Path(name).parent.is_dir():
        write_bytes(name, b"")


def ask_and_print(parent: QWidget, work: Workstation, pdf: bytes, on_done: Callable[[], object] | None = None) -> None:
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName("BodyScan")
    printer.setPageSize(QPageSize(_PAGE_SIZES[work.settings.paper]))
    printer.setPageMargins(QMarginsF(), QPageLayout.Unit.Point)
    printer.setFullPage(True)
    if choose_printer(parent, printer):
        work.jobs.submit(Lane.REPORT, partial(_print, pdf, printer), lambda _: on_done and on_done(), title="Printing")


def _print(pdf: bytes, printer: QPrinter, progress: Progress) -> None:
    document, ranges = QPdfDocument(), printer.pageRanges()
    load_pdf(document, pdf)
    pages = [page for page in range(document.pageCount()) if ranges.isEmpty() or ranges.contains(page + 1)]
    if not pages:
        raise InputError(f"Nothing was printed: the last page is {document.pageCount()}.")
    if printer.pageOrder() == QPrinter.PageOrder.LastPageFirst:
        pages.reverse()
    pages *= 1 if printer.supportsMultipleCopies() else printer.copyCount()
    keep_private(printer)
    painter = QPainter()
    if not painter.begin(printer):
        raise InputError("The printer did not take the pages: check that it is connected, or save the PDF instead.")
    try:
        for count, page in enumerate(pages):
            progress(count / len(pages), "Printing")
            if count:
                printer.newPage()
            image = _on_white(document, page)
            paper = printer.paperRect(QPrinter.Unit.DevicePixel)
            scale = min(paper.width() / image.width(), paper.height() / image.height())
            painter.drawImage(QRectF(0, 0, image.width() * scale, image.height() * scale), image)
    except Cancelled:
        printer.abort()
        raise
    finally:
        painter.end()


def _on_white(document: QPdfDocument, page: int) -> QImage:
    """Pages render on a clear ground, and printers give clear pictures dark fringes."""
    size = (document.pagePointSize(page) * _DOTS_PER_INCH / 72).toSize()
    sheet = QImage(size, QImage.Format.Format_RGB32)
    sheet.fill("white")
    with QPainter(sheet) as painter:
        painter.drawImage(0, 0, document.render(page, size))
    return sheet

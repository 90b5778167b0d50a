"""The optional page with a patient's figure type, size cluster and nearest reference body."""

from bodyscan_gui.core.language import tr
from bodyscan_gui.report import theme
from bodyscan_gui.report.figures import ROW_HEIGHT, draw_body_panels, draw_row
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.typesetting import Style
from bodyscan_gui.report.what_if_rows import cluster_text, factor_rows, nearest_rows
from bodyscan_gui.simulation.body_type import BodyType
from bodyscan_gui.simulation.figures import OUR_THRESHOLDS
from bodyscan_gui.simulation.wording import DECILES

_TALLEST_PANEL, _SHORTEST_PANEL = 260.0, 120.0


def draw_body_type_page(pages: Pages, body_type: BodyType) -> None:
    """Types are verdicts on fullness, so a patient who is spared weight and fat gets the measures alone."""
    pages.start(tr("Body type"), for_patient=True)
    if not pages.options.hide_sensitive:
        pages.write(tr("Figure: {kind}", kind=tr(body_type.figure.label.lower())), Style(14, theme.TEAL, bold=True))
        pages.write(tr(body_type.figure.description), theme.TEXT)
        pages.write(tr(OUR_THRESHOLDS), theme.CAPTION)
        pages.y += 8
        pages.write(tr("Size cluster"), theme.HEADING)
        pages.write(cluster_text(body_type), theme.TEXT)
        pages.write(tr(DECILES), theme.CAPTION)
        draw_row(pages, ("", tr("You"), tr("Your cluster")), theme.QUIET)
        for row in factor_rows(body_type):
            draw_row(pages, row.cells, theme.TEXT)
        pages.y += 12
    pages.write(tr("The nearest reference body among {peers}", peers=body_type.peers.label), theme.HEADING)
    rows = nearest_rows(body_type, pages.options.units)
    # A group's library holds scans of real people, which are not for another patient to take home.
    if pages.options.shows_body and body_type.nearest.group.is_synthetic and body_type.nearest.body:
        bodies = {tr("You"): body_type.baseline.body, tr("Nearest (synthetic)"): body_type.nearest.body}
        pages.y += 4
        room = pages.bottom - pages.y - ROW_HEIGHT * (len(rows) + 1) - 4
        draw_body_panels(
            pages.sheet, pages.take(min(max(room, _SHORTEST_PANEL), _TALLEST_PANEL)), bodies, pages.result.patient.sex
        )
        pages.y += 4
    draw_row(pages, ("", tr("You"), tr("Nearest"), tr("Difference")), theme.QUIET)
    for row in rows:
        draw_row(pages, row.cells, theme.TEXT)

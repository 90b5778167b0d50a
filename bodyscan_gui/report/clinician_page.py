"""The page for the clinician. It runs on to further pages when a visit has many notes or measures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bodyscan_gui.body.typical import typical_body
from bodyscan_gui.composition.cutoffs import Classification, classify
from bodyscan_gui.composition.reference import load_curves, percentiles
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, MEASURED_ONLY, WAIST_NAMES, Estimate, describe
from bodyscan_gui.report import theme
from bodyscan_gui.report.charts import draw_percentile_chart
from bodyscan_gui.report.figures import REGION_COLOURS, draw_body_map
from bodyscan_gui.report.five_lines import draw_five_lines
from bodyscan_gui.report.notes import draw_notes, notes_height
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.sheet import Align, Frame
from bodyscan_gui.report.typesetting import Style, wrap
from bodyscan_gui.report.units import format_basis, format_number, format_value, unit_of

_ROW = 11.2
_MAP_WIDTH = 120.0
_SHORTEST_CHARTS, _TALLEST_CHARTS = 84.0, 140.0
_WHOLE_BODY = (
    *("fat_pct", "fat_kg", "fmi", "lean_kg", "ffm_kg", "ffmi", "alm_kg", "almi", "bmc_kg"),
    *("vat_area_cm2", "vat_kg", "sat_kg", "ag_ratio"),
)
_INDICES = ("bmi", *WAIST_NAMES, "waist_height_ratio", "waist_hip_ratio", *MEASURED_ONLY)
_REGIONS = {
    "Trunk": ("trunk_fat_kg", "trunk_lean_kg"),
    "Arms": ("arms_fat_kg", "arms_lean_kg"),
    "Legs": ("legs_fat_kg", "legs_lean_kg"),
    "Arms and legs": ("limb_fat_kg", "alm_kg"),
    "Android": ("android_fat_kg", "android_lean_kg", "android_fat_pct"),
    "Gynoid": ("gynoid_fat_kg", "gynoid_lean_kg", "gynoid_fat_pct"),
}
_CHARTED = ("fat_pct", "fmi", "almi", "vat_area_cm2", "ffmi")


@dataclass(frozen=True)
class Column:
    title: str
    at: float
    """Across the table, from 0 to 1."""
    style: Style = theme.CELL
    align: Align = "left"


def draw_clinician_page(pages: Pages) -> None:
    pages.start("For the clinician")
    draw_five_lines(pages)
    regions = {region: names for region, names in _REGIONS.items() if not pages.result.values.keys().isdisjoint(names)}
    has_map = regions.keys() == _REGIONS.keys()  # A shorter table leaves it too little height.
    top, width = pages.y, pages.width - (_MAP_WIDTH + 14 if has_map else 0)
    _draw_summary(pages, width)
    if regions:
        _draw_regions(pages, width, regions)
    if has_map:
        _draw_map(pages, Frame(pages.right - _MAP_WIDTH, top, _MAP_WIDTH, pages.y - top - 7))
    _draw_charts(pages)
    _draw_measures(pages)
    draw_notes(pages)


def _draw_table(pages: Pages, width: float, columns: Sequence[Column], rows: Sequence[Sequence[str]]) -> None:
    sheet, head = pages.sheet, pages.take(14)
    for index, column in enumerate(columns):
        at, style = (column.at, theme.SMALL) if index else (0, theme.SUBHEADING)
        sheet.text(column.title, head.left + at * width, head.top + 9.5, style, column.align)
    sheet.rule(head.left, head.left + width, head.bottom - 0.5, theme.MUTED)
    for index, cells in enumerate(rows):
        row = replace(pages.take(_ROW), width=width)
        if index % 2:
            sheet.rectangle(row, theme.PANEL)
        for column, cell in zip(columns, cells, strict=False):
            sheet.text(cell, row.left + column.at * width, row.top + 8.6, column.style, column.align)
    pages.y += 7


def _draw_summary(pages: Pages, width: float) -> None:
    result, units = pages.result, pages.options.units
    ranks, readings = percentiles(result.patient, result.values), classify(pages.patient, result.values)
    rows = [
        (
            describe(name).label,
            format_number(name, estimate.value, units),
            unit_of(name, units),
            format_basis(name, estimate, units),
            _rank(ranks[name]) if name in ranks else "",
            _verdict(readings[name]) if name in readings else "",
            readings[name].scale.source if name in readings else "",
        )
        for name in (*_WHOLE_BODY, *_INDICES)
        if (estimate := pages.values.get(name))
    ]
    columns = (
        Column("Whole body", 0.008),
        Column("Value", 0.35, theme.CELL_BOLD, "right"),
        Column("", 0.358, theme.CELL_QUIET),
        Column("90 % interval", 0.435, theme.CELL_QUIET),
        Column("Percentile" if ranks else "", 0.585),
        Column("Class", 0.71),
        Column("Cut-offs", 0.992, theme.SMALL, "right"),
    )
    if rows:
        _draw_table(pages, width, columns, rows)


def _rank(percentile: Estimate) -> str:
    value, low, high = (min(max(round(end), 1), 99) for end in (percentile.value, percentile.low, percentile.high))
    if low == high:
        return {1: "1 or less", 99: "99 or more"}.get(value, str(value))
    return f"{value} ({low}–{high})"


def _verdict(reading: Classification) -> str:
    return f"{reading.label}: {reading.term}" if reading.term else reading.label


def _draw_regions(pages: Pages, width: float, regions: Mapping[str, Sequence[str]]) -> None:
    values, units = pages.result.values, pages.options.units
    rows = []
    for region, names in regions.items():
        cells = [
            (format_number(n, values[n].value, units), format_basis(n, values[n], units)) if n in values else ("", "")
            for n in names
        ]
        rows.append([region, *(text for pair in cells for text in pair)])
    columns = [Column("Regions", 0.035)]
    mass = unit_of("fat_kg", units)
    for title, at in ((f"Fat, {mass}", 0.35), (f"Lean, {mass}", 0.60), ("Fat, %", 0.855)):
        columns += [Column(title, at, theme.CELL_BOLD, "right"), Column("90 % interval", at + 0.02, theme.CELL_QUIET)]
    first_row = pages.y + 14
    _draw_table(pages, width, columns, rows)
    for index, region in enumerate(regions):
        if colour := REGION_COLOURS.get(region.lower()):
            pages.sheet.dot(pages.left + 6, first_row + _ROW * (index + 0.5), 3, colour)


def _draw_map(pages: Pages, box: Frame) -> None:
    result = pages.result
    body = result.body or typical_body(result.patient)
    pages.sheet.rectangle(box, theme.PANEL, 6)
    draw_body_map(pages.sheet, body, result.patient.sex, box.inset(4, 18))
    caption = "Regions on the fitted body" if result.body else "Regions on a typical body"
    pages.sheet.text(caption, box.centre_x, box.bottom - 7, theme.SMALL, "centre")


def _draw_charts(pages: Pages) -> None:
    patient, values, sheet = pages.result.patient, pages.result.values, pages.sheet
    if patient.age_y is None or values.keys().isdisjoint(_CHARTED):
        return
    # The charts give up height to notes, so that a visit with a few doubts still fits one page.
    measures = 21 + _ROW * (len(_measure_rows(pages)) // 3 + 2)
    room = pages.bottom - pages.y - measures - notes_height(pages)
    box = pages.take(min(max(room, _SHORTEST_CHARTS), _TALLEST_CHARTS))
    title_width = sheet.text("Percentiles by age", box.left, box.top + 9.5, theme.SUBHEADING)
    peers = "women" if patient.sex == "female" else "men"
    key = f"US {peers} in NHANES. Bands: 5th to 95th and 25th to 75th. Common does not mean healthy."
    sheet.text(key, box.left + title_width + 8, box.top + 9.5, theme.SMALL)
    charts = Frame(box.left, box.top + 27, box.width, box.height - 34).columns(4, 10)
    for name, chart in zip([name for name in _CHARTED if name in values], charts, strict=False):
        sheet.text(f"{describe(name).label}, {describe(name).unit}", chart.left, chart.top - 5, theme.CELL)
        draw_percentile_chart(sheet, chart, load_curves(name, patient.sex), patient.age_y, values[name])


def _measure_rows(pages: Pages) -> list[tuple[str, str, str]]:
    result, units = pages.result, pages.options.units
    entries = {
        name: (format_value(name, estimate.value, units), format_basis(name, estimate, units) or "typed")
        for name, estimate in result.values.items()
        if name not in (*COMPOSITION_NAMES, *_INDICES)
    }
    rows = [(describe(name).label, *entry) for name, entry in entries.items()]
    for name, typed_cm in result.patient.tape_cm.items():
        if name not in result.values or result.values[name].value != typed_cm:
            rows.append((describe(name).label, format_value(name, typed_cm, units), "typed"))
    rows += [
        (describe(name).label, format_value(name, each), "typed") for name, each in result.patient.readings.items()
    ]
    return rows


def _draw_measures(pages: Pages) -> None:
    sheet, rows = pages.sheet, _measure_rows(pages)
    if not rows:
        return
    head = pages.take(14)
    title_width = sheet.text("Measures", head.left, head.top + 9.5, theme.SUBHEADING)
    sheet.text("With 90 % intervals.", head.left + title_width + 8, head.top + 9.5, theme.SMALL)
    sheet.rule(head.left, head.right, head.bottom - 0.5, theme.MUTED)
    count = -(-len(rows) // 3)
    label_width = head.columns(3, 6)[0].width - 84
    for index in range(count):
        across = rows[index::count]
        row = pages.take(_ROW * max(len(wrap(label, theme.CELL, label_width)) for label, _, _ in across))
        if index % 2:
            sheet.rectangle(row, theme.PANEL)
        for (label, value, interval), cell in zip(across, row.columns(3, 6), strict=False):
            sheet.paragraph(label, cell.left + 3, row.top + 0.7, label_width, theme.CELL)
            sheet.text(value, cell.right - 47, row.top + 8.6, theme.CELL_BOLD, "right")
            sheet.text(interval, cell.right - 43.5, row.top + 8.6, theme.SMALL)
    pages.y += 7

"""Tables of measured values, in the units that scanners print."""

import pytest

from bodyscan_gui.intake.measured import read_measured_table


@pytest.mark.parametrize(
    ("title", "cell", "name", "value"),
    [
        ("Fat mass (g)", "42310.4", "fat_kg", 42.31),
        ("lean_g", "50,120", "lean_kg", 50.12),
        ("Visceral fat (g)", "1.234,5", "vat_kg", 1.234),
        ("vat_kg", "850 g", "vat_kg", 0.85),
        ("Lean mass (lbs)", "110", "lean_kg", 49.895),
        ("fat_lb", "42 kg", "fat_kg", 42),
        ("lean_kg", "4.425E+01", "lean_kg", 44.25),
    ],
)
def test_a_mass_is_read_in_its_columns_unit_or_its_own(tmp_path, title, cell, name, value):
    table = tmp_path / "dxa.csv"
    table.write_text(f"patient_id;date;method;{title}\n7;2026-06-10;DEXA;{cell}\n")
    ((*_, (measurement,)),) = read_measured_table(table)
    assert (measurement.name, measurement.value) == (name, pytest.approx(value, abs=1e-3))

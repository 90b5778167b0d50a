import csv
import os
import tempfile

import openpyxl
import pandas as pd
import pytest

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.table_writer import write_table
from bodyscan_gui.intake.tables import read_table

TEXTS = ["=1+1", "+44 20", "-2+3", "@SUM(A1)", "'=kept", "O'Neil", "-494U-Yo_X", "007", 'a,"b";\nc', "Łukasz 王芳"]
COLUMNS = ["id", "subject", "shape_00"]
ROWS = [{"id": text, "subject": text, "shape_00": -1.5} for text in TEXTS]


@pytest.mark.parametrize("name", ["results.csv", "results.xlsx"])
def test_text_comes_back_as_it_was_written(tmp_path, name):
    write_table(tmp_path / name, COLUMNS, ROWS)
    assert read_table(tmp_path / name).to_numpy().tolist() == [[text, text, "-1.5"] for text in TEXTS]


def test_no_text_in_a_csv_file_starts_a_formula(tmp_path):
    write_table(tmp_path / "results.csv", COLUMNS, ROWS)
    with (tmp_path / "results.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["subject"] for row in rows[:4]] == ["'=1+1", "'+44 20", "'-2+3", "'@SUM(A1)"]
    assert [row["id"] for row in rows[:4]] == ["'=1+1", "'+44 20", "'-2+3", "'@SUM(A1)"]
    assert rows[6] == {"id": "-494U-Yo_X", "subject": "'-494U-Yo_X", "shape_00": "-1.5"}


def test_other_programs_can_join_on_an_id_that_starts_with_a_hyphen(tmp_path):
    write_table(tmp_path / "results.csv", COLUMNS, ROWS)
    assert pd.read_csv(tmp_path / "results.csv").set_index("id").loc["-494U-Yo_X", "shape_00"] == -1.5


def test_a_workbook_holds_text_and_numbers_but_no_formula(tmp_path):
    write_table(tmp_path / "results.xlsx", COLUMNS, ROWS)
    rows = openpyxl.load_workbook(tmp_path / "results.xlsx").active.iter_rows(min_row=2)
    assert {tuple(cell.data_type for cell in row) for row in rows} == {("s", "s", "n")}


@pytest.mark.parametrize("name", ["results.csv", "results.xlsx"])
def test_an_interrupted_run_leaves_the_old_file_and_nothing_else(tmp_path, name):
    def rows():
        yield ROWS[0]
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(tmp_path / name, COLUMNS, rows())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match="cannot be written"):
        write_table(tmp_path / "taken" / "results.csv", COLUMNS, ROWS)


@pytest.mark.parametrize("name", ["results.xls", "results.ODS"])
def test_no_file_is_named_as_a_format_that_it_is_not(tmp_path, name):
    with pytest.raises(InputError, match=r"name the file \.xlsx or \.csv"):
        write_table(tmp_path / name, COLUMNS, ROWS)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["results.xlsx", "results.tsv"])
def test_a_character_that_the_format_cannot_hold_spoils_nothing_else(tmp_path, name):
    write_table(tmp_path / name, COLUMNS, [{"id": "a", "subject": "An\uffffn\udce9a\x0b", "shape_00": 1.5}])
    table = (
        pd.read_excel(tmp_path / name, engine="openpyxl")
        if name.endswith("xlsx")
        else pd.read_csv(tmp_path / name, sep="\t")
    )
    assert "".join(filter(str.isalpha, table["subject"][0])) == "Anna"


@pytest.mark.parametrize("name", ["visits.csv", "visits.xlsx"])
@pytest.mark.skipif(os.name == "nt", reason="the spool has a name, and Windows deletes it with the process")
def test_no_named_file_holds_a_row_until_the_table_is_complete(tmp_path, monkeypatch, name):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def rows():
        yield from [{"name": "Anna Roth"}] * 5000
        assert [path.stat().st_size for path in tmp_path.iterdir()] == [0]

    write_table(tmp_path / name, ["name"], rows())
    assert [path.name for path in tmp_path.iterdir()] == [name]

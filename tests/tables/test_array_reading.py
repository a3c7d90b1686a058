"""The reader's array operations agree with `csv` and with the parsers of single cells."""

import csv
import datetime
import io
import json
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflowbench.errors import WorkflowBenchError
from workflowbench.tables import read_table
from workflowbench.tables.cells import holds_codes, is_placeholder, parse_date, parse_number
from workflowbench.tables.reading import delimited, text_column
from workflowbench.tables.reading.grid import Grid
from workflowbench.tables.reading.shapes import ShapedColumn
from workflowbench.tables.reading.values import read_dates, read_numbers

PATH = Path("t.csv")
NUMBER_FORMS = [
    *("#", "-##", "#.#", "#.##", "##,###", "#.###,##", "#,##,###.#", "+# ###", "####.##", "#.#.#"),
    *("#e#", "#.#E-##", "−#.#", "#\u202f###", "#\uff15", "n/a", ""),
    *("-" + "#" * 16, "#." + "#" * 15, "0.00" + "#" * 17, "#." + "#" * 18 + "e-0#"),
]
DAY_FORMS = ["####-0#-##", "20##/#/#", "#.1#.19##", "#/1#/##", "2# Feb ####", "May #, 20##", "-"]
CLOCK_FORMS = ["", " #:##", "T2#:0#:##", " 1#:3#:0#.###", " #:0# am", " 1#:00PM"]


def column_of(cells):
    return Grid.of_rows(PATH, ([cell] for cell in cells)).column(0)


@st.composite
def columns(draw, forms):
    """A few cells in one or two forms, with a random digit for each #."""
    digits = draw(st.randoms(use_true_random=True))
    chosen = draw(st.lists(forms, min_size=1, max_size=2)) * draw(st.integers(1, 3))
    return ["".join(digits.choice("00123456789") if c == "#" else c for c in f) for f in chosen]


def expected(cells, parse):
    values = [None if is_placeholder(cell) else parse(cell) for cell in cells]
    return None if values.count(None) > sum(map(is_placeholder, cells)) else values


def listed(values):
    return values if values is None else [None if pd.isna(v) else v for v in values.tolist()]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*'a,,""\n \t§\xa0', '""', ',"', '",', '"\n']), max_size=20),
    st.sampled_from(",,\t §"),
    st.sampled_from([1, 2**19]),
)
def test_text_is_split_as_the_csv_module_splits_it(parts, separator, block_bytes):
    text = "".join(parts)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], 1
    with mock.patch.object(delimited, "_BLOCK_BYTES", block_bytes):
        try:
            for cells in reader:
                rows.append((line, [cell.strip() for cell in cells] or [""]))
                line = reader.line_num + 1
        except csv.Error:
            with pytest.raises(WorkflowBenchError, match=f"line {line}: a quoted cell"):
                delimited.split_cells(PATH, text.encode(), separator)
        else:
            grid = delimited.split_cells(PATH, text.encode(), separator)
            assert [(row.number, row.cells) for row in grid.head(len(grid))] == rows


@settings(max_examples=300)
@given(columns(st.sampled_from(NUMBER_FORMS)), st.sampled_from(".,"))
def test_a_columns_numbers_are_those_of_its_cells(cells, mark):
    numbers = read_numbers(ShapedColumn(column_of(cells)), mark, str)
    assert listed(numbers) == expected(cells, lambda cell: parse_number(cell, mark, exact=True))


@settings(max_examples=300)
@given(
    columns(st.tuples(st.sampled_from(DAY_FORMS), st.sampled_from(CLOCK_FORMS)).map("".join)),
    st.sampled_from(["day-first", "month-first"]),
)
def test_a_columns_dates_are_those_of_its_cells(cells, order):
    dates = read_dates(ShapedColumn(column_of(cells)), order, 1930)
    assert listed(dates) == expected(cells, lambda cell: parse_date(cell, order, 1930))


@settings(max_examples=300)
@given(
    columns(st.sampled_from(["#", "##", "-#", "#.0", "3.#", "3.##", "3.#0", "2024.1#", "##e#"])),
    st.sampled_from(["amount", "version"]),
)
def test_shapes_show_codes_as_the_cells_do(cells, name):
    shaped = ShapedColumn(column_of(cells))
    assert holds_codes(name, shaped, list(shaped.shapes())) == holds_codes(name, cells, cells)


@pytest.mark.parametrize("form", ["{!r}", "{:.16e}", "{:.18e}"])
def test_long_floats_are_read_to_the_last_bit(form):
    draws = np.random.default_rng(0)
    numbers = (draws.normal(size=5000) * 10.0 ** draws.integers(-8, 15, 5000)).tolist()
    numbers += [2.0**power for power in range(-30, 53)]
    column = ShapedColumn(column_of(map(form.format, numbers)))
    assert read_numbers(column, ".", str).tolist() == numbers


def test_rows_whose_hashes_collide_keep_their_own_values(monkeypatch):
    monkeypatch.setattr(text_column, "_HASH_FACTOR", np.uint64(0))
    column = ShapedColumn(column_of(["1.2345678", "12.345678", "123.45678"]))
    assert read_numbers(column, ".", str).tolist() == [1.2345678, 12.345678, 123.45678]


@pytest.mark.parametrize(
    ("usual", "last", "values"),
    [
        ("12", "7.5", [12, 7.5]),
        ("12", "007", ["12", "007"]),
        ("1.5", "0.12345678901234567891", ["1.5", "0.12345678901234567891"]),
        ("$5", "€5", ["$5", "€5"]),
        ("2024-01-31", "2024-02-30", ["2024-01-31", "2024-02-30"]),
        ("1/2/2024", "13/2/2024", [datetime.datetime(2024, 2, day) for day in (1, 13)]),
    ],
)
def test_the_last_cell_of_a_long_column_decides_its_type(tmp_path, usual, last, values):
    (path := tmp_path / "t.csv").write_bytes(
        ("a,b\n" + f"x,{usual}\n" * 70_000 + f"x,{last}").encode()
    )
    assert read_table(path)["b"].tolist() == [values[0]] * 70_000 + [values[1]]


@pytest.mark.parametrize("storage", ["python", "pyarrow"])
@pytest.mark.parametrize(
    ("typed", "read"),
    [("Łódź", "Łódź"), ("e\u0301", "é"), ("x" * 99, "x" * 99), ("a\0", "a\0"), ("\ud83d",) * 2],
    ids=["composed", "decomposed", "long", "nul", "half a surrogate pair"],
)
def test_text_is_the_same_in_either_storage(tmp_path, storage, typed, read):
    (path := tmp_path / "t.json").write_text(
        json.dumps({"a": [typed, "", "b", typed], "n": [1] * 4})
    )
    with pd.option_context("mode.string_storage", storage):
        assert listed(read_table(path)["a"]) == [read, None, "b", read]


def test_a_quote_is_refused_as_the_separator(tmp_path):
    (path := tmp_path / "t.csv").write_text('sep="\na"b\n1"2\n')
    with pytest.raises(WorkflowBenchError, match="line 1: a quote cannot be the separator"):
        read_table(path)

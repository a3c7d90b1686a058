import datetime
import inspect
import json
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflowbench import cli
from workflowbench.errors import WorkflowBenchError
from workflowbench.tables import read_table
from workflowbench.tables.cases.collecting import read_dataset
from workflowbench.tables.cells import cell_text, parse_date
from workflowbench.tables.reading.grid import unique_names

HEADER = ["Town", "Code", "Sales", "Opened"]
ROWS = [
    ["Zürich", "007", 1234.5, datetime.datetime(2024, 1, 31)],
    ["Lyon, Rhône", "120", 20.25, datetime.datetime(2023, 2, 1)],
    ["NA", "031", None, datetime.datetime(2022, 12, 13)],
]
CLEAN = (
    "Town,Code,Sales,Opened\nZürich,007,1234.5,2024-01-31\n"
    '"Lyon, Rhône",120,20.25,2023-02-01\nNA,031,,2022-12-13\n'
)
GERMAN = (
    "Town;Code;Sales;Opened\nZürich;007;1.234,50;31.01.2024\n"
    "Lyon, Rhône;120;20,25;01.02.2023\nNA;031;;13.12.2022\n"
)
AS_SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": GERMAN.replace(";", "\t").encode("utf-16"),
    "Windows line ends": CLEAN.replace("\n", "\r\n").encode(),
    "semicolons and decimal commas": GERMAN.encode(),
    "declared separator": f"sep=;\n{GERMAN}".encode(),
    "title": f"Sales report\n\n{CLEAN}".encode(),
    "padded title": f"Sales report,,,\n,,,\n{CLEAN}".encode(),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n").encode(),
    "dashes for units": CLEAN.replace("Opened\n", "Opened\n,,-,\n").encode(),
    "units and dashes": CLEAN.replace("Opened\n", "Opened\n,-,$,\n").encode(),
    "source line": f"{CLEAN}Source: our own books\n".encode(),
    "Markdown": GERMAN.replace(";", "|").replace("Opened\n", "Opened\n---|---|--:|---\n").encode(),
    "footnote": f"{CLEAN}\nSource: our own books\n".encode(),
    "header on each page": CLEAN.replace("NA,", "Town,Code,Sales,Opened\nNA,").encode(),
    "thousands": CLEAN.replace("1234.5", '"1,234.50"').encode(),
    "trailing commas": CLEAN.replace("\n", ",\n").encode(),
    "placeholder": CLEAN.replace("031,,", "031,n/a,").encode(),
}


@pytest.fixture
def read(tmp_path):
    def saved_and_read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return saved_and_read


def cells(frame):
    return [list(frame.columns), *frame.astype(object).where(frame.notna(), None).values.tolist()]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("way", AS_SAVED)
def test_text_files_give_the_clean_table(read, way):
    assert cells(read(AS_SAVED[way])) == [HEADER, *ROWS]


def test_excel_with_a_title_gives_the_clean_table(tmp_path, caplog):
    path = workbook(tmp_path / "t.xlsx", Sales=[["Sales report"], [], HEADER, *ROWS])
    assert cells(read_table(path)) == [HEADER, *ROWS]
    assert "row 1: left out" in caplog.text


def test_parquet_gives_the_clean_table(tmp_path):
    pd.DataFrame(ROWS, columns=HEADER).set_index("Town").to_parquet(tmp_path / "t.parquet")
    assert cells(read_table(tmp_path / "t.parquet")) == [HEADER, *ROWS]


@pytest.mark.parametrize("orient", ["records", "columns", "split", "lines"])
def test_json_gives_the_clean_table(read, orient):
    layout = {"orient": "records", "lines": True} if orient == "lines" else {"orient": orient}
    text = pd.DataFrame(ROWS, columns=HEADER).to_json(date_format="iso", **layout)
    assert cells(read(text, "t.json")) == [HEADER, *ROWS]


@pytest.mark.parametrize("orient", ["columns", "split"])
@pytest.mark.parametrize("labels", [[2023, 2024], ["old", "new"]])
def test_json_keeps_the_labels_of_its_rows(read, orient, labels):
    text = pd.DataFrame({"a": ["x", "y"], "n": [1, 2]}, index=labels).to_json(orient=orient)
    expected = [["key", "a", "n"], [labels[0], "x", 1], [labels[1], "y", 2]]
    assert cells(read(text, "t.json")) == expected


def test_a_value_that_spells_its_columns_name_is_kept(read):
    assert list(read("test\ntrain\ntest\n")["test"]) == ["train", "test"]


def test_a_last_row_with_only_a_name_is_kept(read):
    assert len(read("Town,n\nOslo,1\nNew York,\nSource: our own books\n")) == 2


def test_truth_values_may_have_gaps(read):
    paid = read("Name,Paid\na,TRUE\nb,\nc,FALSE\n")["Paid"]
    assert (paid.sum(), paid.count()) == (1, 2)


def test_an_option_that_a_column_overrules_is_named(read, caplog):
    assert read("a,b\nx,13/02/2024\n", dates="month-first").iloc[0, 1].day == 13
    assert "column 'b' does not fit --dates 'month-first'" in caplog.text


def test_a_list_of_records_may_be_named_as_json_lines(read):
    assert cells(read(json.dumps([{"a": 1}, {"a": 2}], indent=1), "t.jsonl")) == [["a"], [1], [2]]


def test_dates_saved_as_counts_of_days_are_pointed_out(read, caplog):
    assert list(read("Name,Due date\na,45322\n")["Due date"]) == [45322]
    assert "column 'Due date' holds numbers" in caplog.text


def test_nested_records_become_columns(read):
    text = json.dumps({"rows": [{"id": 1, "at": {"city": "Oslo"}}, {"id": 2}]})
    assert cells(read(text, "t.json")) == [["id", "at.city"], [1, "Oslo"], [2, None]]


def test_repeated_and_empty_headers_get_names_of_their_own(read):
    assert list(read("Name,,Name,Name_2\na,b,c,d\n")) == ["Name", "column_2", "Name_3", "Name_2"]


@given(st.lists(st.sampled_from(["", "a", "a ", "a_2", "column_1", "column_2"]), max_size=8))
def test_names_are_always_unique(headers):
    assert len(set(unique_names(headers))) == len(headers)


@pytest.mark.parametrize(
    ("content", "message", "options", "first"),
    [
        ("a;b\nx;1.234\n", "line 2, column 'b': '1.234'.*--decimal", {"decimal": ","}, 1234),
        (
            "a,b\nx,01/02/2024\n",
            "'01/02/2024'.*--dates",
            {"dates": "day-first"},
            datetime.datetime(2024, 2, 1),
        ),
        (",b\nw,absent\nx,3\ny,4\n", "line 2: .*--header-row 1", {"header_row": 1}, "absent"),
        (
            "a,b\nx,15/03/55\n",
            "line 2.*century of '15/03/55'.*--first-year",
            {"first_year": 1930},
            datetime.datetime(1955, 3, 15),
        ),
        ("a,b\nx,01-Feb-29\n", "century", {"first_year": 1930}, datetime.datetime(2029, 2, 1)),
        ("x,5\ny,7\n", "line 1: this looks like data", {"header_row": 0}, 5),
        ("a,b\nx,Łódź\n".encode("cp1250"), "--encoding.*cp1250", {"encoding": "cp1250"}, "Łódź"),
        (
            "a,b\nx,Москва\n".encode("cp1251"),
            "line 2.*--encoding",
            {"encoding": "cp1251"},
            "Москва",
        ),
    ],
)
def test_an_ambiguity_is_named_and_its_option_settles_it(read, content, message, options, first):
    with pytest.raises(WorkflowBenchError, match=message):
        read(content)
    assert read(content, **options).iloc[0, 1] == first


def test_the_commands_have_every_option_that_an_error_names(tmp_path, capsys):
    (tmp_path / "t.csv").write_bytes("a,b\nŁódź,15/03/55\n".encode("cp1250"))
    (tmp_path / "q.jsonl").write_text(json.dumps({"table": "t.csv", "question": "?", "answer": 1}))
    options = {"encoding": "cp1250", "first_year": 1930}
    table = read_dataset(tmp_path / "q.jsonl", "train", options=options).table(tmp_path / "t.csv")
    assert cells(table.frame)[1] == ["Łódź", datetime.datetime(1955, 3, 15)]
    for command in ("ask", "collect"):
        cli.main([command, "--help"])
        shown = capsys.readouterr().out
        for option in list(inspect.signature(read_table).parameters)[1:]:
            assert f"--{option.replace('_', '-')}" in shown


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Old=[["a"], [1]], New=[["a"], [2]])
    with pytest.raises(WorkflowBenchError, match=r"'Old', 'New'.*--sheet"):
        read_table(path)
    assert cells(read_table(path, sheet="New")) == [["a"], [2]]


def test_a_formula_that_was_never_worked_out_is_not_read_as_empty(tmp_path):
    with pytest.raises(WorkflowBenchError, match="cell B2: the formula has no saved value"):
        read_table(workbook(tmp_path / "t.xlsx", One=[["a", "b"], [1, "=A2*2"]]))


def test_accountants_negatives_keep_their_sign(read):
    frame = read('Sum,Step,Term\n"(1,200)",(1),2010-\n5.50-,(2),2011\n3,(3),2012\n')
    assert cells(frame)[1:3] == [[-1200, "(1)", "2010-"], [-5.5, "(2)", "2011"]]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["$1,200.50", "($20.00)", "$ (5.00)", "-$3", "$ -"], [1200.5, -20, -5, -3, 0]),
        (["1.234,50 €", "5,25 €"], [1234.5, 5.25]),
        (["$5", "€5"], ["$5", "€5"]),
        (["$1.2M", "$5"], ["$1.2M", "$5"]),
        (["$", "$$"], ["$", "$$"]),
    ],
)
def test_amounts_in_one_currency_are_numbers(read, typed, expected):
    assert list(read("a;b\n" + "".join(f"x;{cell}\n" for cell in typed))["b"]) == expected


def column(read, name, typed, separator=",", **options):
    rows = "".join(f'x{separator}"{cell}"\n' for cell in typed)
    return list(read(f"a{separator}{name}\n{rows}", **options)[name])


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("b", ["2024.01", "2024.10", "2024.11"]),
        ("b", ["2024.10", "2024.11", "2024.12"]),
        ("b", ["192.168.100.200", "10.100.200.123"]),
        ("b", ["3.9", "3.10", "3.11"]),
        ("b", ["1", "1.1", "1.10"]),
        ("b", ["12E3", "450"]),
        ("b", ["007.5", "120.5"]),
        ("b", ["-01", "12"]),
        ("b", ["+48 601 234 567"]),
        ("b", ["601 234 567", "512 345 678"]),
        ("b", ["-12345678901234567", "1"]),
        ("b", ["0.12345678901234567891", "1"]),
        ("b", ["1e999", "1"]),
        ("b", ["4711-01-02", "1005-10-12"]),
        ("python_version", ["3.10", "3.12"]),
        ("version", ["2024.1.10", "2024.2.1"]),
        ("PartNo", ["100.200", "310.450"]),
        ("Dialling code", ["+44", "+1"]),
    ],
)
def test_a_column_that_would_lose_something_stays_as_typed(read, name, typed, separator):
    assert column(read, name, typed, separator) == typed


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("conversion", ["3.10", "3.25"], [3.1, 3.25]),
        ("b", ["4.5", "3.20", "7", "7.0"], [4.5, 3.2, 7, 7]),
        ("b", ["1950.25", "2010.10"], [1950.25, 2010.1]),
        ("Cost per part", ["1,200.50"], [1200.5]),
        ("b", ["+3", "-2"], [3, -2]),
        ("b", ["1e6", "3E-04", "1.000000000000000056e-01"], [1e6, 3e-4, 0.1]),
        ("b", ["0.30000000000000004"], [0.1 + 0.2]),
        ("b", ["83.200.000", "950.000"], [83_200_000, 950_000]),
        ("id", ["12", "13.0"], [12, 13]),
    ],
)
def test_amounts_are_numbers(read, name, typed, expected):
    assert column(read, name, typed) == expected


def test_groups_of_digits_between_points_are_amounts_only_beside_decimal_commas(read, caplog):
    typed, amounts = ["120.450.300", "1.200.300"], [120_450_300, 1_200_300]
    assert column(read, "b", typed) == typed
    assert "column 'b' is text; if its points separate thousands, pass --decimal" in caplog.text
    assert column(read, "b", typed, decimal=",") == column(read, "b", typed, ";") == amounts


@pytest.mark.parametrize("code", ["192.168.100.200", "120.450.300"])
def test_a_code_is_no_evidence_of_the_decimal_mark(read, code):
    assert cells(read(f"a,b\n{code},1.234\n"))[1] == [code, 1.234]


@given(typed=st.lists(st.from_regex(r"[0-9]{1,20}", fullmatch=True), min_size=1, max_size=4))
def test_whole_numbers_keep_every_digit(tmp_path_factory, typed):
    path = tmp_path_factory.getbasetemp() / "digits.csv"
    path.write_text("a,b\n" + "".join(f"x,{cell}\n" for cell in typed) + "x,\n")
    assert list(map(cell_text, read_table(path, header_row=1)["b"])) == [*typed, ""]


@given(st.integers(1500, 2100), st.integers(0, 99))
def test_a_short_year_falls_in_the_given_hundred_years(first_year, short):
    year = parse_date(f"13/01/{short:02}", first_year=first_year).year
    assert year % 100 == short
    assert first_year <= year < first_year + 100


def test_parquet_keeps_digits_that_a_float_would_round(tmp_path):
    long = Decimal("12345678901234567.89")
    columns = {
        "id": [2**60 + 1, None],
        "n": [3, None],
        "sum": [long, None],
        "fee": [Decimal("1.10"), None],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "t.parquet")
    assert cells(read_table(tmp_path / "t.parquet"))[1:] == [
        [str(2**60 + 1), 3, str(long), 1.1],
        [None] * 4,
    ]


def test_points_that_may_separate_thousands_are_named_in_a_workbook(tmp_path):
    path = workbook(tmp_path / "t.xlsx", One=[["a", "b"], ["1.200", 1.125], ["15", 2]])
    with pytest.raises(WorkflowBenchError, match=r"'1\.200' can be read in two ways"):
        read_table(path)
    assert cells(read_table(path, decimal=","))[1] == [1200, 1.125]


def test_long_codes_keep_every_digit(read):
    assert read("card,n\n12345678901234567,1\n").iloc[0, 0] == "12345678901234567"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "a,b\n", "no rows of data"),
        ("t.csv", "a,b\nx,1\ny,2\nz,3,4\n", "line 4: 3 cells under a header of 2"),
        ("t.csv", 'a,b\nx,1\n"y,2\nz,3\n', "line 3: a quoted cell is not closed"),
        ("t.xlsx", "a,b\n", "not a readable Excel workbook"),
        ("t.xls", "a,b\n", "save it as .xlsx"),
        ("t.csv.gz", b"\x1f\x8b", "unpack it"),
        ("t.parquet", "a,b\n", "not a readable Parquet file"),
        ("t.jsonl", '\n{"a": 1}\n{"a"', r"t\.jsonl, line 3: Expecting"),
        ("t.json", "3", "not a table"),
        ("t.json", "[" * 5000, "nest"),
    ],
)
def test_bad_files_are_refused_with_their_cause(read, name, content, message):
    with pytest.raises(WorkflowBenchError, match=message):
        read(content, name)


def test_a_table_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("workflowbench.tables.reading.grid.MAX_CELLS", 10)
    with pytest.raises(WorkflowBenchError, match="limit of 10 cells"):
        read(CLEAN)


@settings(max_examples=150)
@given(text=st.text('a1,;\t"\n .-é', max_size=30))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(text.encode())
    try:
        frame = read_table(path)
    except WorkflowBenchError:
        return
    assert frame.columns.is_unique
    assert len(frame)


def test_commas_beside_decimal_points_may_be_lists(tmp_path, caplog):
    (path := tmp_path / "rooms.csv").write_text('rooms,price\n"1,2",1.5\n"10,11",2.25\n')
    assert read_table(path).to_dict("list") == {"rooms": ["1,2", "10,11"], "price": [1.5, 2.25]}
    assert "--decimal ','" in caplog.text
    assert list(read_table(path, decimal=",")["rooms"]) == [1.2, 10.11]

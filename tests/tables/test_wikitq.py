from itertools import pairwise

import pytest

from tests.public_data import DATA, needs_data
from workflowbench.errors import WorkflowBenchError
from workflowbench.tables import read_wikitq, read_wikitq_table
from workflowbench.tables.cells import cell_text
from workflowbench.tables.matching import Gold

FOLDER = DATA / "wikitq"


def cells_as_written(text):
    """The release's format, read letter by letter and without the csv module."""
    rows, cell, letters = [[]], None, iter(text)
    for letter in letters:
        if cell is None and letter == '"':
            cell = ""
        elif cell is None:
            rows += [[]] if letter == "\n" else []
        elif letter == '"':
            rows[-1].append(cell)
            cell = None
        else:
            cell += next(letters) if letter == "\\" else letter
    return [row for row in rows if row]


def test_escapes_headers_and_codes_survive(tmp_path):
    path = tmp_path / "0.csv"
    path.write_text('"Song","","Song","Run\ntime"\n"\\"Hey\\", a\\\\b","007","NA","3"\n')
    frame = read_wikitq_table(path)
    assert list(frame) == ["Song", "column_2", "Song_2", "Run time"]
    assert frame.iloc[0].tolist() == ['"Hey", a\\b', "007", "NA", 3]


def test_a_ragged_table_is_refused(tmp_path):
    (tmp_path / "0.csv").write_text('"a","b"\n"1"\n')
    with pytest.raises(WorkflowBenchError, match="not a WikiTableQuestions table"):
        read_wikitq_table(tmp_path / "0.csv")


@needs_data
@pytest.mark.slow
def test_every_table_has_the_right_cells():
    paths = sorted(FOLDER.glob("csv/*/*.csv"))
    assert len(paths) == 2108
    for path in paths:
        header, *rows = cells_as_written(path.read_text(encoding="utf-8"))
        frame = read_wikitq_table(path)
        loaded = [list(map(cell_text, row)) for row in frame.itertuples(index=False, name=None)]
        assert loaded == rows, path
        assert all(map(str.startswith, frame, (" ".join(name.split()) for name in header))), path


@needs_data
def test_every_test_answer_matches_itself_and_few_match_their_neighbours():
    golds = [question.gold for question in read_wikitq(FOLDER, "test")]
    assert len(golds) == 4344
    assert all(gold.matches(gold.items) and gold.matches(gold.canonical) for gold in golds)
    assert sum(a.matches(b.items) for a, b in pairwise(golds)) < 200


@pytest.mark.parametrize(
    ("gold", "predicted", "matches"),
    [
        (["Zürich"], ['"zurich."'], True),
        (["Oslo"], ["Oslo (Norway) [2]"], True),
        (["1990–91"], ["1990-91"], True),
        (["1,200"], ["1200.0000001"], True),
        (["1,200"], ["1200.001"], False),
        (["March 3, 2001"], ["2001-03-03"], True),
        (["March 2001"], ["2001-03-xx"], True),
        (["March 2001"], ["2001-03-01"], False),
        (["a", "b"], ["b", "a", "a"], True),
        (["a", "b"], ["a"], False),
        (["a"], ["a", "b"], False),
        (["a"], [], False),
    ],
)
def test_the_matching_rule(gold, predicted, matches):
    assert Gold.of(gold).matches(predicted) == matches


@pytest.mark.parametrize(
    ("gold", "predicted", "credit"),
    [("1000", "1009", 1), ("1000", "1011", 0), ("New York City", "New York", 0.8), ("a", "b", 0)],
)
def test_partial_credit_is_no_match(gold, predicted, credit):
    assert Gold.of([gold]).credit([predicted]) == pytest.approx(credit)
    assert not Gold.of([gold]).matches([predicted])

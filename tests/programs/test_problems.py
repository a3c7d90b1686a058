import gzip
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.programs.samples import CODE, MATH, QA
from tests.public_data import DATA, needs_data
from workflowbench import WorkflowBenchError
from workflowbench.programs import load_problems, sample_problems

ROWS = [problem.to_row() for problem in (MATH, CODE, QA)]
LINES = "\n".join(map(json.dumps, ROWS))
BUILT_IN = load_problems()


@pytest.fixture
def load(tmp_path):
    def read(content, name="problems.jsonl", **options):
        content = json.dumps(content) if isinstance(content, dict) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_problems(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (LINES, "a.jsonl"),
        ("\ufeff" + LINES.replace("\n", "\r\n\r\n"), "a.jsonl"),
        (LINES.encode("utf-16"), "a.jsonl"),
        (json.dumps(ROWS, indent=2), "a.json"),
        (gzip.compress(LINES.encode(), mtime=0), "a.jsonl.gz"),
        (gzip.compress(LINES.encode("utf-16"), mtime=0), "a.jsonl.gz"),
    ],
    ids=["plain", "Windows", "UTF-16", "a list", "gzipped", "gzipped UTF-16"],
)
def test_rows_come_back_as_they_were_written(load, content, name):
    assert load(content, name) == [MATH, CODE, QA]


@pytest.mark.parametrize(
    ("row", "domain", "answers"),
    [
        ({"question": "Q?", "answer": "2 + 3\n#### -1,200"}, "math", ("-1,200",)),
        ({"problem": "Q?", "solution": r"So $\boxed{\frac{x}{2}}$."}, "math", (r"\frac{x}{2}",)),
        ({"question": "Q?", "answer": r"\frac{1}{2}"}, "math", (r"\frac{1}{2}",)),
        ({"question": "Q?", "answer": r"Add 2, so $\boxed{x+1}$."}, "math", ("x+1",)),
        ({"question": "Q?", "answer": "(3, -1)"}, "math", ("(3, -1)",)),
        ({"question": "Q?", "answer": "-4 and 3"}, "math", ("-4 and 3",)),
        ({"question": "Q?", "answer": "even", "level": 1, "subject": "A"}, "math", ("even",)),
        ({"question": "Q?", "solution": r"\boxed{5}"}, "math", ("5",)),
        ({"problem": "Q?", "answer": 204}, "math", ("204",)),
        ({"problem": "Q?", "problem_type": "Math", "ground_truth": 0}, "math", ("0",)),
        ({"question": "Q?", "answer": "Oslo", "context": [["T", ["S."]]]}, "qa", ("Oslo",)),
        ({"context": "Q?", "ref_text": "3|three"}, "qa", ("3", "three")),
        (
            {"p": {"passage": "P", "qa_pairs": [{"question": "Q?", "answer": {"number": "3"}}]}},
            "qa",
            ("3",),
        ),
    ],
)
def test_native_rows(load, row, domain, answers):
    (problem,) = load(row)
    assert (problem.domain, problem.answers) == (domain, answers)
    assert "Q?" in problem.text


def test_mbpp_gets_its_entry_point_from_the_tests(load):
    code = "def helper(x):\r\n\treturn x\r\ndef main(a, b=1):\r\n\treturn helper(a)"
    tests = ["assert set(main([1])) == {1}", "assert main(2) == 2"]
    (problem,) = load({"text": "Write it.", "code": code, "test_list": tests})
    assert (problem.entry_point, problem.text) == ("main", "Write it.\n\ndef main(a, b=1):")
    assert problem.public_tests == (tests[0],)


def test_humaneval_gets_public_tests_from_its_docstring(load):
    prompt = 'def f(x):\n    """\n    >>> f(1)\n    2\n    f(2) ==> 4\n    f(n) == n\n    """\n'
    (problem,) = load({"prompt": prompt, "entry_point": "f", "test": "assert f(5) == 10"})
    assert problem.public_tests == ("assert f(1) == 2", "assert f(2) == 4")


def test_a_file_of_public_tests_replaces_them(load, tmp_path):
    path = tmp_path / "public.jsonl"
    path.write_text(json.dumps({"entry_point": "double", "test": ["assert double(5) == 10"]}))
    assert load(LINES, public_tests=path)[1].public_tests == ("assert double(5) == 10",)
    with pytest.raises(WorkflowBenchError, match="none of the problems"):
        load(ROWS[0], public_tests=path)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('{"problem": ', "not valid JSON"),
        ("3", "not a JSON object"),
        ('{"a": ' * 200 + "1" + "}" * 200, "nested deeper"),
        ({"title": "x"}, "no known format"),
        (ROWS[0] | {"problem_type": "maths"}, "unknown problem_type 'maths'"),
        (ROWS[0] | {"ground_truth": None}, "ground_truth is missing"),
        (ROWS[2] | {"ground_truth": float("nan")}, "ground_truth is missing"),
        (ROWS[0] | {"problem": " "}, "the problem is empty"),
        (ROWS[1] | {"entry_point": ""}, "entry_point"),
        (ROWS[1] | {"test": "assert ("}, "test is not valid Python"),
        (ROWS[1] | {"test": "x = 1"}, "test checks nothing"),
        ({"question": "Q?", "answer": "Oslo"}, "this is not GSM8K"),
        ({"question": "Q?", "answer": "13 June"}, "this is not GSM8K or MATH"),
        ({"code": 1, "test_list": []}, "the keys of MBPP, but not its values"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_row_is_named_by_its_line(load, row, message):
    with pytest.raises(WorkflowBenchError, match=f"problems.jsonl, line 5.*{message}"):
        load(f"{LINES}\n\n{row if isinstance(row, str) else json.dumps(row)}\n")


def test_rows_may_be_given_as_dictionaries():
    assert load_problems(ROWS) == [MATH, CODE, QA]
    with pytest.raises(WorkflowBenchError, match=r"problems\[3\]: .*no known format"):
        load_problems([*ROWS, {"title": "x"}])


def test_a_table_or_a_folder_of_other_files_is_told_what_to_do(load, tmp_path):
    with pytest.raises(WorkflowBenchError, match="save it as JSON Lines"):
        load(b"PAR1\xff", "test.parquet")
    with pytest.raises(WorkflowBenchError, match="name a problem file"):
        load_problems(tmp_path)


def test_an_empty_or_missing_file_is_named(load, tmp_path):
    with pytest.raises(WorkflowBenchError, match="holds no problems"):
        load("\n")
    with pytest.raises(WorkflowBenchError, match="cannot read"):
        load_problems(tmp_path / "missing.jsonl")


@needs_data
@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("gsm8k/test.jsonl", "gsm8k"),
        *(
            (f"aflow_splits/{source}_validate.jsonl", source)
            for source in ("gsm8k", "math", "humaneval", "mbpp", "hotpotqa", "drop")
        ),
    ],
)
def test_the_public_files_load_whole(name, source):
    problems = load_problems(DATA / name)
    assert len(problems) == (DATA / name).read_bytes().strip().count(b"\n") + 1
    assert {problem.source for problem in problems} == {source}


@given(st.integers(0, 32), st.tuples(*[st.integers(0, 5)] * 3).filter(any), st.integers(0, 99))
def test_a_draw_keeps_its_ratios_repeats_nothing_and_is_seeded(count, weights, seed):
    ratios = dict(zip(["math", "code", "qa"], weights, strict=True))
    drawn = sample_problems(BUILT_IN, count, ratios, seed)
    assert len({problem.id for problem in drawn}) == len(drawn) == count
    assert drawn == sample_problems(BUILT_IN, count, ratios, seed)
    counts = Counter(problem.domain for problem in drawn)
    assert all(abs(counts[d] - count * weight / sum(weights)) < 1 for d, weight in ratios.items())


@pytest.mark.parametrize(
    ("ratios", "message"),
    [
        ({"code": 1}, "there are none"),
        ({"math": 0}, "above zero"),
        ({"math": -1}, "0 or more"),
        ({"maths": 1}, "unknown domain"),
        ("math=1", "ratios are like"),
    ],
)
def test_ratios_that_cannot_be_met_are_refused(ratios, message):
    with pytest.raises(WorkflowBenchError, match=message):
        sample_problems([MATH], 1, ratios)


def test_repeated_problems_are_warned_of(caplog):
    row = {"problem": "1 + 1?", "problem_type": "math", "ground_truth": "2"}
    assert len(load_problems([row, row])) == 2
    assert "1 of the problems repeat" in caplog.text

import json

import pandas as pd
import pytest

from tests.tables.samples import cities, sales
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import scripted_model
from workflowbench.tables.cases import SPLITS, RepairCase
from workflowbench.tables.cases.built_in import built_in_case
from workflowbench.tables.cases.drafts import material
from workflowbench.tables.cases.faults import FAULTS
from workflowbench.tables.cases.pool import CasePool, read_cases, write_cases
from workflowbench.tables.matching import Gold
from workflowbench.tables.question import Question
from workflowbench.tables.repair.strategies import STRATEGIES
from workflowbench.tables.table import DataTable


def case_on(frame, code="answer = 1"):
    return RepairCase(
        "one", DataTable(frame), Question("How many?"), code, Gold.of(["1,000"]), "logic", "x"
    )


def test_a_built_in_case_is_wrong_exactly_when_it_has_faults():
    pool = CasePool("validation")
    cases = [pool[number] for number in range(60)]
    for case in cases:
        right = case.gold.matches(pool.start(case).latest.outcome.items)
        assert right == (not case.faults) == (case.kind is None) == (case.cause == "")
    assert {len(case.faults) for case in cases} == {0, 1, 2, 3}


def test_a_case_depends_on_its_number_alone():
    first, again = built_in_case("validation", 7), built_in_case.__wrapped__("validation", 7)
    assert (first.code, first.gold, first.question.text) == (
        again.code,
        again.gold,
        again.question.text,
    )
    pd.testing.assert_frame_equal(first.table.frame, again.table.frame)


def test_no_subject_wording_or_program_is_in_two_splits():
    forms = [form for split in SPLITS for form in material("forms")[split]]
    subjects = [subject["name"] for split in SPLITS for subject in material("subjects")[split]]
    wordings = [wording for form in forms for wording in form["ask"]]
    for items in (subjects, wordings, [form["code"] for form in forms]):
        assert len(set(items)) == len(items)


def test_there_is_a_fault_for_every_strategy_but_regeneration():
    assert {f.cause for f in FAULTS.values()} == {s.name for s in STRATEGIES[1:-1]}


def test_a_case_file_gives_back_its_tables_and_labels(tmp_path):
    frames = [sales(), cities(Visitors=[1.5, None, 2, 3, 4], Zone=["007", None, "", "NA", "é"])]
    write_cases(tmp_path / "cases.jsonl", map(case_on, frames), {})
    for frame, case in zip(frames, read_cases(tmp_path / "cases.jsonl"), strict=True):
        pd.testing.assert_frame_equal(case.table.frame, DataTable(frame).frame)
        assert (case.kind, case.cause, case.gold) == ("logic", "x", Gold.of(["1,000"]))


def test_a_case_files_code_runs_in_the_sandbox(tmp_path):
    code = f"open({str(tmp_path / 'leak')!r}, 'w')"
    write_cases(tmp_path / "cases.jsonl", [case_on(cities(), code)], {})
    pool = CasePool("all", tmp_path / "cases.jsonl")
    assert pool.start(pool[0]).latest.outcome.error == "PermissionError"


def test_a_case_file_is_split_by_table(tmp_path):
    frames = [cities(Hotels=number) for number in range(10)]
    write_cases(tmp_path / "cases.jsonl", map(case_on, frames * 2), {})
    pools = [CasePool(split, tmp_path / "cases.jsonl") for split in SPLITS]
    tables = [{pool[number].table for number in range(len(pool))} for pool in pools]
    assert [len(pool) for pool in pools] == [16, 2, 2]
    assert len(set.union(*tables)) == sum(map(len, tables))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a case file"),
        ('{"format_version": 2}', "upgrade"),
        ('{"format_version": 1}', "no cases"),
        ('{"format_version": 1}\n{"id": ', "line 2"),
        ('{"format_version": 1}\n{"table": "t", "columns": {}}', "line 2: the table has no rows"),
        (
            '{"format_version": 1}\n'
            '{"id": "1", "table": "t", "question": "?", "code": "", "gold": ["1"]}',
            "no earlier line holds the table",
        ),
    ],
)
def test_a_bad_case_file_is_refused(tmp_path, text, message):
    (tmp_path / "cases.jsonl").write_text(text)
    with pytest.raises(WorkflowBenchError, match=message):
        read_cases(tmp_path / "cases.jsonl")


def test_collect_labels_a_models_programs_and_overwrites_nothing(tmp_path, monkeypatch, capsys):
    programs = {
        "How many cities?": ("answer = len(df)", 5),
        "All hotels?": ("answer = df['hotel'].sum()", 119),
        "Where is it warm?": ("answer = 'Oslo'", ["Porto"]),
    }
    model = scripted_model(lambda r: programs[r.messages[-1]["content"].split("Question: ")[1]][0])
    monkeypatch.setattr("workflowbench.llm.load_model", lambda *_, **__: model)
    cities().to_csv(tmp_path / "cities.csv", index=False)
    rows = [{"table": "cities.csv", "question": q, "answer": a} for q, (_, a) in programs.items()]
    (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    out = tmp_path / "cases.jsonl"
    command = ["collect", str(tmp_path / "questions.jsonl"), "--model", "any", "--out", str(out)]
    assert main(command) == 0
    assert {case.id: (case.kind, case.cause) for case in read_cases(out)} == {
        "1": (None, ""),
        "2": ("runtime", "column_names"),
        "3": ("semantic", "unknown"),
    }
    assert main(command) == 2
    assert "exists" in capsys.readouterr().err

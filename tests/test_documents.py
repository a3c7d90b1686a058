import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict

from workflowbench.documents import (
    decode_text,
    parse_json,
    parse_yaml,
    read_document,
    read_text,
    validate,
)
from workflowbench.errors import WorkflowBenchError

WORDS = st.text("ab :#-é\n", max_size=5)
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


class Inner(BaseModel):
    model_config = ConfigDict(extra="forbid")
    trials: int


class Outer(BaseModel):
    parts: list[Inner] | None = None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "suite.yaml"
    path.write_bytes(f"name: café{newline}rate: 3e-4{newline}".encode(encoding))
    assert read_document(path) == {"name": "café", "rate": 0.0003}


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ("a\ncafé".encode("cp1252"), "line 2: not UTF-8"),
        ("a".encode("utf-16-le"), "NUL bytes"),
        (b"x" * 11, "over the limit"),
        (None, "No such file"),
    ],
)
def test_unreadable_text_is_refused(tmp_path, raw, message):
    if raw is not None:
        (tmp_path / "file").write_bytes(raw)
    with pytest.raises(WorkflowBenchError, match=message):
        read_text(tmp_path / "file", max_bytes=10)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Łódź", "cp1250"),
        ("café", "cp1252"),
        ("Köln", "cp850"),
        ("東京", "cp932"),
        ("Москва", "cp1251"),
        ("Αθήνα", "cp1253"),
        ("ab", "utf-16le"),
    ],
)
def test_no_encoding_is_guessed(text, encoding):
    raw = text.encode(encoding)
    with pytest.raises(WorkflowBenchError, match=r"save it as UTF-8$"):
        decode_text(raw, "file")
    with pytest.raises(WorkflowBenchError, match=f"--encoding: .*('{text}' in|try) {encoding}"):
        decode_text(raw, "file", has_option=True)
    assert decode_text(raw, "file", encoding=encoding) == text


@pytest.mark.parametrize("marked", ["utf-8", "utf-16le", "utf-16be"])
def test_a_byte_order_mark_overrules_the_given_encoding(marked):
    assert decode_text("\ufeffŁódź".encode(marked), "file", encoding="cp1252") == "Łódź"


@pytest.mark.parametrize("encoding", ["ansi-ish", "hex"])
def test_an_unknown_encoding_is_named(encoding):
    with pytest.raises(WorkflowBenchError, match=f"unknown encoding '{encoding}'"):
        decode_text(b"ab", "file", encoding=encoding)


@given(DOCUMENTS)
def test_what_was_written_is_read_back(document):
    assert parse_json(json.dumps(document), "file") == document
    assert parse_yaml(yaml.safe_dump(document), "file") == document


@pytest.mark.parametrize("parse", [parse_json, parse_yaml])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1, "a": 2}', "the key 'a' is repeated"),
        ('{"a":\n[}', "file, line 2"),
        ("[" * 102 + "]" * 102, "limit of 100 levels"),
        ("[" * 100_000, "limit of 100 levels|maximum nesting depth"),
        ("1" * 5000, "digits"),
    ],
    ids=["repeated", "broken", "deep", "very deep", "long number"],
)
def test_both_formats_refuse_the_same_faults(parse, text, message):
    with pytest.raises(WorkflowBenchError, match=message):
        parse(text, "file")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("&a [*a]", "contains itself"),
        ("a: !!python/name:os.getcwd", "constructor"),
        ("day: 2024-13-45", "month"),
        ("a: !!bool maybe", "maybe"),
        ("a: !!timestamp soon", "tag"),
        ("a: !!map [1]", "mapping"),
        (
            "- &n0 [1]\n" + "".join(f"- &n{n + 1} [*n{n}, *n{n}]\n" for n in range(30)),
            "aliases expanded",
        ),
    ],
)
def test_yaml_that_cannot_be_data_is_refused(text, message):
    with pytest.raises(WorkflowBenchError, match=message):
        parse_yaml(text, "file")


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_json, "```json\n{}\n```", "code fence"),
        (parse_json, "// ours\n{}", "a comment"),
        (parse_json, "[1,\n]", "trailing comma"),
        (parse_yaml, "```yaml\na: 1\n```", "code fence"),
        (parse_yaml, "a:\n\tb: 1", "a tab"),
        (parse_yaml, "a:\xa01\nb: 2", "no-break space"),
    ],
)
def test_what_was_pasted_in_by_mistake_is_named(parse, text, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        parse(text, "file")


def test_a_merged_key_may_be_overridden():
    assert parse_yaml("- &a {x: 1, y: 1}\n- {<<: *a, x: 2}", "file")[1] == {"x": 2, "y": 1}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"parts": [{"trails": 1}]}, "file: parts.0: unknown key 'trails'; choose from trials"),
        ({"parts": [{}]}, "file: parts.0.trials: is required"),
        ([1], "file: expected keys and values, got [1]"),
    ],
)
def test_a_complaint_is_one_line_that_names_the_key(data, message):
    with pytest.raises(WorkflowBenchError) as caught:
        validate(Outer, data, "file")
    assert str(caught.value) == message


def test_yaml_scalars_mean_what_they_seem_to():
    texts = "[no, ON, 010, 12:30, 007.5]"
    assert parse_yaml(texts, "texts") == ["no", "ON", "010", "12:30", "007.5"]
    values = parse_yaml("[false, 0, -12, 1_000, 3e-4, .5, 2., -.inf]", "values")
    assert values == [False, 0, -12, 1000, 3e-4, 0.5, 2.0, float("-inf")]
    assert list(map(type, values)) == [bool, *[int] * 3, *[float] * 4]

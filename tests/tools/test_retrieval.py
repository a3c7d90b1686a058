import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.tools.retrieval import index as retrieval_index
from workflowbench.tools.retrieval.embeddings import quantise, similarity
from workflowbench.tools.retrieval.index import SpellingIndex, ToolIndex
from workflowbench.tools.tool import Tool


def numbered(count):
    return [Tool(f"tool{number:05d}", "", "result") for number in range(count)]


@settings(max_examples=30)
@given(st.integers(0, 1000), st.integers(1, 20), st.integers(0, 400), st.booleans())
def test_search_is_a_sort_by_score_then_name_however_tools_were_added(seed, k, first_batch, faiss):
    random = np.random.default_rng(seed)
    vectors = random.integers(-1, 2, (401, 3), np.int8)  # few directions, so many ties
    tools, order = numbered(400), random.permutation(400)
    index = ToolIndex(use_faiss=faiss)
    for batch in np.split(order, [first_batch]):
        index.add([tools[at] for at in batch], vectors[batch])
    scores = similarity(vectors[400:], vectors[:400])[0]
    expected = sorted(range(400), key=lambda at: (-scores[at], at))[:k]
    found = index.search_vectors(vectors[400:], k)[0]
    assert [(m.tool, m.score) for m in found] == [(tools[at], scores[at]) for at in expected]


def test_the_approximate_index_finds_what_the_exact_one_does(monkeypatch):
    monkeypatch.setattr(retrieval_index, "MOST_SEARCHED_EXACTLY", 1000)
    vectors = quantise(np.random.default_rng(0).normal(size=(3020, 64)))
    tools, results = numbered(3000), []
    for exact in (True, False):
        index = ToolIndex(exact=exact)
        for start in range(0, 3000, 750):
            index.add(tools[start : start + 750], vectors[start : start + 750])
        results.append(index.search_vectors(vectors[3000:], 10))
    assert np.mean([len(set(a) & set(b)) / 10 for a, b in zip(*results, strict=True)]) >= 0.95


def test_spelling_finds_a_name_that_the_model_does_not_know(encoded):
    index = ToolIndex([Tool("a", "Opens tickets.", "x"), Tool("b", "Opens Zendesks.", "x")])
    assert index.search("zendesk", spelling_share=0)[0].tool.name == "a"
    assert index.search("zendesk")[0].tool.name == "b"


def test_a_refused_batch_adds_nothing(encoded):
    index = ToolIndex(numbered(2))
    with pytest.raises(WorkflowBenchError, match="tool00001"):
        index.add(numbered(4)[::-1])
    with pytest.raises(WorkflowBenchError, match="one model"):
        index.add(numbered(3)[2:], np.ones((1, 8), np.int8))
    assert len(index) == len(index.search("tool", 10)) == 2


@pytest.mark.parametrize(("query", "k", "cause"), [(" ", 1, "empty"), ("read", 0, "at least 1")])
def test_bad_queries_are_refused(query, k, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        ToolIndex().search(query, k)


def test_a_verb_finds_its_operation_and_the_tools_that_perform_it():
    best = ToolIndex(builtin_catalog()).search_operations("merge")[0]
    assert best.operation == "join"
    assert {tool.operation for tool in best.tools} == {"join"}


@pytest.mark.slow
def test_the_real_model_understands_words_that_no_tool_uses():
    index = ToolIndex(builtin_catalog())
    assert index.search("which files take up the most space", 1)[0].tool.gives == "chosen_files"
    assert index.search_operations("please plot the list of orders")[0].operation == "render"
    assert index.search_operations("transmit the summary")[0].operation == "send"


def test_spelling_scores_after_additions_are_those_of_one_fit():
    texts = ["open a zendesk ticket", "close the ticket", "draw a chart", "chart zendesk load"]
    index, query = SpellingIndex(), "Zendesk tickets?"
    for count, text in enumerate(texts, start=1):
        index.add([text])
        fitted = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), sublinear_tf=True)
        expected = fitted.fit_transform(texts[:count]) @ fitted.transform([query[:-1]]).T
        assert index.scores(query, range(count)) == pytest.approx(expected.toarray().ravel())

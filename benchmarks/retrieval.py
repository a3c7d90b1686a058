"""Tool search: recall on MetaTool, and speed and recall at 100,000 tools.

    python benchmarks/retrieval.py [recall|tune|scale] [--data FOLDER]

MetaTool (HowieHwong/MetaTool, MIT) has 199 tools and 20,614 labelled queries. Every tenth query is
scored. `tune` uses two other tenths, less any query whose text is also among the scored ones.
"""

import argparse
import csv
import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.tools.retrieval.embeddings import embed, quantise, similarity, tool_text
from workflowbench.tools.retrieval.index import ToolIndex
from workflowbench.tools.tool import Tool

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "metatool"
DEPTHS = (1, 5, 10)
LEAST_RECALL_AT_5 = 0.79
LEAST_RECALL_AGAINST_EXACT = 0.95
MOST_MILLISECONDS = 10

Queries = list[tuple[str, str]]


def read_metatool(folder: Path) -> tuple[list[Tool], Queries, Queries]:
    """The tools, the (query, tool) pairs that are scored, and those for tuning."""
    descriptions = json.loads((folder / "plugin_des.json").read_text(encoding="utf-8"))
    with (folder / "all_clean_data.csv").open(encoding="utf-8", newline="") as file:
        pairs = [(row["Query"], row["Tool"]) for row in csv.DictReader(file)]
    scored = pairs[::10]
    scored_texts = {query for query, _ in scored}
    tuning = [pair for pair in pairs[3::10] + pairs[5::10] if pair[0] not in scored_texts]
    return [Tool(name, text, gives=name) for name, text in descriptions.items()], scored, tuning


def searched(index: ToolIndex, queries: Queries, **options: float) -> list[list[str]]:
    embed(query for query, _ in queries)  # in batches, into the cache
    return [[m.tool.name for m in index.search(query, 10, **options)] for query, _ in queries]


def print_recall(label: str, rankings: list[list[str]], queries: Queries) -> float:
    recalls = {
        k: statistics.mean(t in names[:k] for names, (_, t) in zip(rankings, queries, strict=True))
        for k in DEPTHS
    }
    print(f"{label:28}", *(f"@{k} {recall:.3f} " for k, recall in recalls.items()))
    return recalls[5]


def recall(tools: list[Tool], queries: Queries) -> bool:
    print(f"MetaTool, {len(queries)} scored queries")
    plain = embed(f"{tool.name}: {tool.description}" for tool in tools)
    order = np.argsort(-similarity(embed(query for query, _ in queries), plain), kind="stable")
    print_recall("plain MiniLM", [[tools[at].name for at in row[:10]] for row in order], queries)
    index = ToolIndex(tools)
    print_recall("names split into words", searched(index, queries, spelling_share=0), queries)
    return print_recall("ToolIndex.search", searched(index, queries), queries) >= LEAST_RECALL_AT_5


def tune(tools: list[Tool], queries: Queries) -> None:
    print(f"MetaTool, {len(queries)} tuning queries")
    index = ToolIndex(tools)
    for share in (0, 0.2, 0.3, 0.4, 0.5, 0.6):
        rankings = searched(index, queries, spelling_share=share)
        print_recall(f"spelling_share={share}", rankings, queries)


def blended_tools(real: list[Tool], count: int) -> tuple[list[Tool], np.ndarray]:
    """Distinct pairs of real tools: both descriptions, and a blend of the two real vectors."""
    random = np.random.default_rng(0)
    vectors = embed(map(tool_text, real)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    pairs = np.transpose(np.triu_indices(len(real), 1))
    pairs = pairs[random.choice(len(pairs), count, replace=False)]
    share = random.uniform(0.3, 0.7, (count, 1)).astype(np.float32)
    tools = [
        Tool(f"{a.name}.{b.name}", f"{a.description} {b.description}", gives="result")
        for a, b in ((real[first], real[second]) for first, second in pairs)
    ]
    return tools, quantise(share * vectors[pairs[:, 0]] + (1 - share) * vectors[pairs[:, 1]])


def scale(real: list[Tool], queries: Queries, count: int) -> bool:
    tools, vectors = blended_tools(real + list(builtin_catalog()), count)
    texts = [query for query, _ in queries[::10]]
    query_vectors = embed(texts)
    print(f"{count:,} tools, {len(texts)} queries whose vectors are in the disk cache")
    found, nearest, slow = {}, {}, {}
    for label, exact in (("exact", True), ("default", False)):
        start = time.perf_counter()
        index = ToolIndex(exact=exact)
        index.add(tools, vectors)
        built = time.perf_counter() - start
        found[label], milliseconds, computing = [], [], []
        for text in texts:
            start, used = time.perf_counter(), time.process_time()
            found[label].append(index.search(text, 10))
            milliseconds.append(1000 * (time.perf_counter() - start))
            computing.append(1000 * (time.process_time() - used))
        nearest[label] = index.search_vectors(query_vectors, 10)
        median, slow[label] = np.percentile(milliseconds, [50, 95])
        print(
            f"{label:8} built in {built:.1f} s; a search takes {median:.1f} ms "
            f"(median), {slow[label]:.1f} ms (95th percentile); of CPU time, "
            f"{np.median(computing):.1f} and {np.percentile(computing, 95):.1f} ms"
        )
    shares = []
    for method, results in (("search", found), ("search_vectors", nearest)):
        both = zip(results["exact"], results["default"], strict=True)
        shares.append(statistics.mean(len(set(a) & set(b)) / 10 for a, b in both))
        print(f"recall@10 of {method} against exact: {shares[-1]:.3f}")
    return slow["default"] < MOST_MILLISECONDS and min(shares) >= LEAST_RECALL_AGAINST_EXACT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=["recall", "tune", "scale"])
    parser.add_argument("--data", type=Path, default=DATA, help="MetaTool's two files")
    parser.add_argument("--tools", type=int, default=100_000, help="how many, for scale")
    options = parser.parse_args()
    if not (options.data / "plugin_des.json").exists():
        sys.exit(f"{options.data} lacks MetaTool's plugin_des.json; name its folder with --data")
    tools, scored, tuning = read_metatool(options.data)
    met = []
    if options.part == "tune":
        tune(tools, tuning)
    if options.part in (None, "recall"):
        met.append(recall(tools, scored))
    if options.part in (None, "scale"):
        met.append(scale(tools, scored, options.tools))
    if not all(met):
        sys.exit("a target was missed")


if __name__ == "__main__":
    main()

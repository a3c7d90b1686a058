"""Benchmark folders as one pandas table, a row an episode."""

import dataclasses
import itertools
import operator
import os
import typing
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.analysis.scores import FLAWED, add_risks, add_scores
from workflowbench.evaluation.run.episode import Episode
from workflowbench.evaluation.run.store import is_to_compress, stored_episodes
from workflowbench.evaluation.sweep import label_of
from workflowbench.runs.manifest import Manifest, read_manifest
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, CLEAN, NO_PLAN, SEVERITIES
from workflowbench.workflows.task import DIFFICULTIES

Folders = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

FLAT = "flat"  # the observation of a discrete agent whose manifest names none

_CHUNK = 500
_REPLAYED_AT_ONCE = 16_000
_OF_REPLAYS = ("actions", "arguments")
_NUMBER_TYPES: dict[object, str] = {
    bool: "bool",
    int: "int64",
    float: "float64",
    bool | None: "boolean",
    int | None: "Int64",
    float | None: "float64",
}
_FIRST_CATEGORIES = {
    "plan": (CLEAN, FLAWED, NO_PLAN),
    "condition": (CLEAN, NO_PLAN, *BUILTIN_FLAWS),
    "severity": SEVERITIES,
    "difficulty": DIFFICULTIES,
}


@dataclass(frozen=True)
class BenchmarkRun:
    """A benchmark folder. `name` and `suite` tell it apart from the others read with it."""

    folder: Path
    manifest: Manifest
    name: str
    suite: str

    def stored_name(self, agent: str) -> str:
        """Undo the renaming that `read_episodes` gives an agent that is in several folders."""
        return agent.removesuffix(f" ({self.name})")


def load_results(*folders: Folders, actions: bool = False) -> pd.DataFrame:
    """Read benchmark folders into a pandas DataFrame with one row per episode.

    The columns are the fields of `episodes.jsonl`, and these:

    - `efficiency`, `drop` and `detection`: the episode's scores. A live run has `harmed` and
      `false_claim` in place of `detection`.
    - `plan`: the kind of plan, such as "clean", "flawed" or "no_plan".
    - `run`, `suite` and `line`: where the episode is stored.
    - `observation`: the observation that the agent took.
    - In a sweep, a column named after the swept factor.

    `success` is null for an episode that could not be run. Agents with the same name in several
    folders are renamed "name (folder)". A missing `cause` is found by replaying the episode.

    Args:
        *folders: Benchmark folders, or lists of them.
        actions: Whether to keep each episode's actions, which take most of the memory.

    Returns:
        The table, for `summarize` and the plotting functions.
    """
    return read_episodes(find_runs(paths_of(folders)), actions=actions)


def paths_of(arguments: Iterable[Folders]) -> list[Path]:
    groups = ([each] if isinstance(each, str | os.PathLike) else each for each in arguments)
    return [Path(folder) for group in groups for folder in group]


def find_runs(folders: Sequence[Path]) -> list[BenchmarkRun]:
    names = folder_names(folders)
    manifests = [read_manifest(folder, "benchmark") for folder in folders]
    suites = [(_suite_name(manifest), manifest.suite_hash) for manifest in manifests]
    labels: dict[object, str] = {}
    for (name, digest), folder in zip(suites, names, strict=True):
        namesakes = {other for title, other in suites if title == name}
        labels.setdefault(digest or name, name if len(namesakes) == 1 else f"{name} ({folder})")
    return [
        BenchmarkRun(folder, manifest, name, labels[digest or suite])
        for folder, manifest, name, (suite, digest) in zip(
            folders, manifests, names, suites, strict=True
        )
    ]


def folder_names(folders: Sequence[Path]) -> list[str]:
    """Name each folder by as few of the last parts of its path as tell them all apart."""
    if not folders:
        raise WorkflowBenchError("name at least one run folder")
    paths = [folder.resolve() for folder in folders]
    for folder, path in zip(folders, paths, strict=True):
        if paths.count(path) > 1:
            raise WorkflowBenchError(f"{folder} is named twice")
    tails = (["/".join(path.parts[-depth:]) for path in paths] for depth in itertools.count(1))
    return next(names for names in tails if len(set(names)) == len(names))


def read_episodes(
    runs: Sequence[BenchmarkRun], *, actions: bool = False, replay: bool = True
) -> pd.DataFrame:
    """Return the table of `load_results`. Without `replay`, older episodes get no causes."""
    tables = [_read_run(run, actions, replay) for run in runs]
    folders_with = Counter(name for table in tables for name in table["agent"].cat.categories)
    for run, table in zip(runs, tables, strict=True):
        table["agent"] = table["agent"].cat.rename_categories(
            {name: f"{name} ({run.name})" for name, count in folders_with.items() if count > 1}
        )
    for name in tables[0].select_dtypes("category"):
        found = dict.fromkeys(value for table in tables for value in table[name].cat.categories)
        first = [value for value in _FIRST_CATEGORIES.get(name, ()) if value in found]
        order = pd.Index(list(dict.fromkeys([*first, *found])), dtype=object)
        for table in tables:
            table[name] = table[name].cat.set_categories(order)
    return pd.concat(tables, ignore_index=True)


def observations_of(results: pd.DataFrame) -> dict[str, str]:
    """Return the observation that each discrete agent took."""
    return dict(results[["agent", "observation"]].drop_duplicates().dropna().itertuples(False))


def swept_factor(results: pd.DataFrame) -> str | None:
    """Return the name of the swept factor's column, if these are the results of a sweep."""
    factors = {label.partition("=")[0] for label in results["sweep"].dropna().unique()}
    if len(factors) > 1:
        raise WorkflowBenchError(f"these results sweep {' and '.join(sorted(factors))}; select one")
    return next(iter(factors), None)


def _suite_name(manifest: Manifest) -> str:
    suite = manifest.config.get("suite")
    return str(suite.get("name", "unnamed") if isinstance(suite, dict) else suite)


def _read_run(run: BenchmarkRun, actions: bool, replay: bool) -> pd.DataFrame:
    is_to_compress(run.manifest, run.folder)  # which refuses a newer format
    episodes = stored_episodes(run.folder)
    table = _read_table(_with_causes(episodes, run.folder) if replay else episodes, actions)
    if table.empty:
        raise WorkflowBenchError(f"{run.folder} holds no episodes yet")
    table["line"] = np.arange(len(table))
    table = table.drop_duplicates(["agent", "id"], keep="last").reset_index(drop=True)
    points, settings = pd.factorize(table["sweep"])
    for factor in dict.fromkeys(name for setting in settings for name, _ in setting):
        table[factor] = np.array([dict(setting).get(factor, np.nan) for setting in settings])[
            points
        ]
    labels = [label_of(dict(setting)) for setting in settings]
    table["sweep"] = _categories([label or None for label in labels], points)
    table = add_scores(table)
    if isinstance(suite := run.manifest.config.get("suite"), dict) and suite.get("world"):
        table = add_risks(table)
    agents, everyone = table["agent"].cat, np.zeros(len(table), int)
    trained = run.manifest.benchmark_details.get("agents", {})
    origins = [trained.get(name, {}) for name in agents.categories]
    is_discrete = table["agent"][table["interface"] == "discrete"].unique()
    observations = [
        origin.get("observation", FLAT) if name in is_discrete else None
        for name, origin in zip(agents.categories, origins, strict=True)
    ]
    return table.assign(
        plan=table["plan"].astype("category"),
        run=_categories([run.name], everyone),
        suite=_categories([run.suite], everyone),
        family=_categories([origin.get("family") for origin in origins], agents.codes),
        observation=_categories(observations, agents.codes),
        training_seed=pd.array([origin.get("seed") for origin in origins], "Int64")[agents.codes],
    )


def _with_causes(episodes: Iterator[Episode], folder: Path) -> Iterator[Episode]:
    """Pass episodes on. From the first that was stored without its findings, work those out."""
    for episode in episodes:
        if episode.first_calls is None and episode.cause is None and episode.harm is None:
            from workflowbench.evaluation.run.replay import Replayer  # it loads the simulator

            replayer, rest = Replayer(folder, trusted=False), itertools.chain([episode], episodes)
            while chunk := list(itertools.islice(rest, _REPLAYED_AT_ONCE)):
                yield from replayer.with_causes(chunk)
            return
        yield episode


def _read_table(episodes: Iterable[Episode], actions: bool) -> pd.DataFrame:
    """Stream episodes into columns. Values repeat, so rows hold only each value's number."""
    hints = typing.get_type_hints(Episode)
    names = [field.name for field in dataclasses.fields(Episode)]
    names = [name for name in names if name != "trace" and (actions or name not in _OF_REPLAYS)]
    numbers: dict[str, dict[Any, int]] = {
        name: defaultdict(itertools.count().__next__) for name in names
    }
    codes = {name: array("i") for name in names}
    rows = map(operator.attrgetter(*names), episodes)
    while chunk := list(itertools.islice(rows, _CHUNK)):
        for name, column in zip(names, zip(*chunk, strict=True), strict=True):
            # Most columns of a chunk hold one value, and comparing is faster than hashing.
            is_constant = column[0] == column[-1] and column.count(column[0]) == len(column)
            values = _hashable(column[:1] if is_constant else column, hints[name])
            found = array("i", map(numbers[name].__getitem__, values))
            codes[name].extend(found * len(column) if is_constant else found)
    return pd.DataFrame(
        {name: _column(list(numbers[name]), np.asarray(codes[name]), hints[name]) for name in names}
    )


def _hashable(column: Sequence[Any], hint: object) -> Iterable[Any]:
    if typing.get_origin(hint) is dict:
        return map(tuple, map(dict.items, column))
    return map(tuple, column) if typing.get_origin(hint) is list else column


def _column(values: list[Any], codes: np.ndarray, hint: object) -> Any:
    if hint in _NUMBER_TYPES:
        return pd.Series(values, dtype=_NUMBER_TYPES[hint]).array[codes]
    if hint in (str, str | None):
        return _categories(values, codes)
    return np.fromiter(values, object, len(values))[codes]


def _categories(values: Sequence[str | None], codes: np.ndarray) -> pd.Categorical:
    """`values[code]` for each code, as categories in the order of their first appearance."""
    renumbered, distinct = pd.factorize(np.array(values, object))
    return pd.Categorical.from_codes(renumbered[codes], pd.Index(distinct, dtype=object))

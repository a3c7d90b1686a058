"""Inspect's logs of our tasks: what they record, and turning them into benchmark folders."""

import hashlib
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from workflowbench import __version__
from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, check_version, import_extra
from workflowbench.evaluation.run.episode import Episode
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, write_manifest
from workflowbench.simulator.text.turn import Turn

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog, EvalSample

KEY = "workflowbench"  # of our part of a task's metadata, and of a sample's store
FORMAT_VERSION = 1

_LOG_NAME = re.compile(r".*\.eval|\d{4}-\d\d-\d\dT\d\d[:-]\d\d[:-]\d\d.*\.json")  # Inspect's rule
_OWN_STEPS = ("workflowbench/open_episode", "workflowbench/play")
_BULKY = {"events", "messages", "attachments"}


class SuiteRecord(BaseModel):
    """What a log holds of its suite, so that reading it needs neither the tasks nor the world."""

    format_version: int = FORMAT_VERSION
    manifest: Manifest  # of a run with no agents
    strategy: str
    samples: int
    plans: str = ""  # the text of plans.jsonl, if the suite has a planner


class EpisodeRecord(BaseModel):
    """What a sample's store holds of its episode."""

    episode: Episode
    turns: list[Turn]


@dataclass(frozen=True)
class _Log:
    path: Path
    header: "EvalLog"
    suite: SuiteRecord

    @property
    def epochs(self) -> int:
        return self.header.eval.config.epochs or 1

    @property
    def suite_hash(self) -> str:
        """A suite's hash ends in its number of trials, which --epochs may have changed."""
        return f"{str(self.suite.manifest.suite_hash).rpartition('x')[0]}x{self.epochs}"

    @property
    def agent(self) -> str:
        """The model, after the last solver unless that is the default one."""
        solvers = [step.solver for step in self.header.plan.steps if step.solver not in _OWN_STEPS]
        return ":".join(
            [*(name.rpartition("/")[2] for name in solvers[-1:]), self.header.eval.model]
        )


def run_folders(paths: Iterable[Path], under: Path = Path("results")) -> list[Path]:
    """Convert Inspect logs to run folders.

    Logs in one folder that share a suite and a seed become one run, with an agent for each log.
    A retry replaces the log that it retried. Logs of tasks from other packages are skipped.

    Args:
        paths: Logs (.eval or .json) and folders of logs. Any other path is returned unchanged.
        under: Where the run folders are written. An earlier conversion of the same logs is reused.

    Returns:
        Paths for `write_report`, `compare_runs` or `load_results`.
    """
    return [folder for path in map(Path, paths) for folder in _folders_of(path, under)]


def run_folder(path: Path) -> Path:
    """Return the one folder that `run_folders` gives for `path`, refusing several."""
    folder, *others = run_folders([path])
    if others:
        raise WorkflowBenchError(f"{path} holds logs of several suites or seeds; name one log")
    return folder


def _folders_of(path: Path, under: Path) -> list[Path]:
    if path.is_file():
        files = [path] if path.suffix in (".eval", ".json") and path.name != MANIFEST_FILE else []
    elif (path / MANIFEST_FILE).exists():
        files = []
    else:
        files = sorted(f for f in path.rglob("*") if _LOG_NAME.fullmatch(f.name) and f.is_file())
    if not files:
        return [path]
    logs = sorted(filter(None, map(_read_header, files)), key=lambda log: log.header.eval.created)
    if not logs:
        raise WorkflowBenchError(f"{path} holds no log of workflowbench/text or workflowbench/live")
    runs: dict[tuple[str, object], list[_Log]] = defaultdict(list)
    for log in {log.header.eval.task_id: log for log in logs}.values():
        runs[log.suite_hash, log.suite.manifest.config.get("seed")].append(log)
    return [_convert(alike, under) for alike in runs.values()]


def _read(path: Path, **options: Any) -> "EvalLog":
    read_eval_log = import_extra("inspect_ai.log", "inspect").read_eval_log
    try:
        log: EvalLog = read_eval_log(path, **options)
    except Exception as error:  # of zip, zstd, JSON or pydantic
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise WorkflowBenchError(f"{path} is not a readable Inspect log: {cause:.200}") from error
    return log


def _read_header(path: Path) -> _Log | None:
    header = _read(path, header_only=True)
    if (record := (header.eval.metadata or {}).get(KEY)) is None:
        return None
    check_version(record, FORMAT_VERSION, path)
    return _Log(path, header, validate(SuiteRecord, record, str(path)))


def _convert(logs: Sequence[_Log], under: Path) -> Path:
    digest = hashlib.sha256(__version__.encode())
    for log in logs:
        with log.path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    folder = under / f"inspect-{digest.hexdigest()[:12]}"
    if not folder.exists():
        under.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".inspect-", dir=under) as scratch:
            _write_run(logs, Path(scratch, "run"))
            Path(scratch, "run").rename(folder)  # whole, or not at all
    return folder


def _write_run(logs: Sequence[_Log], folder: Path) -> None:
    from workflowbench.evaluation.run.plans import PLANS_FILE, PLANS_FORMAT
    from workflowbench.evaluation.run.store import EpisodeStore, Transcript

    manifest = logs[0].suite.manifest.model_copy(deep=True)
    manifest.config["suite"]["trials"], manifest.suite_hash = logs[0].epochs, logs[0].suite_hash
    manifest.config["strategies"] = sorted({log.suite.strategy for log in logs})
    manifest.config["text_agents"], details = {}, manifest.benchmark_details
    is_whole = all(log.header.status == "success" for log in logs)
    manifest.status = "finished" if is_whole else "stopped"
    folder.mkdir()
    if plans := logs[0].suite.plans:
        (folder / PLANS_FILE).write_text(plans, encoding="utf-8")
        details["plans_format"] = PLANS_FORMAT
    store, count = EpisodeStore(folder), 0
    for log in logs:
        names = (log.agent, *(f"{log.agent} #{number}" for number in range(2, len(logs) + 1)))
        name = next(n for n in names if f"{n}+{log.suite.strategy}" not in details["agents"])
        agent = f"{name}+{log.suite.strategy}"
        manifest.config["text_agents"][name] = {"through": "inspect", "log": log.path.name}
        details["agents"][agent] = {"strategy": log.suite.strategy}
        details["planned_episodes"] += log.suite.samples * log.epochs
        for episode, turns in _episodes_in(log.path):
            store.append(replace(episode, agent=agent), Transcript(agent, episode.id, turns))
            count += 1
    if not count:
        raise WorkflowBenchError(f"{logs[0].path} holds no episodes")
    write_manifest(folder, manifest)


def _episodes_in(path: Path) -> Iterator[tuple[Episode, list[Turn]]]:
    """A sample that was cancelled, or whose world did not start, has none."""
    for sample in _read(path, exclude_fields=_BULKY).samples or ():
        if KEY in sample.store:
            record = validate(EpisodeRecord, sample.store[KEY], f"{path}, sample {sample.id}")
            episode = replace(record.episode, **_usage_of(sample))
            if sample.invalidation is not None:
                episode = replace(episode, success=None, error="it was invalidated in the log")
            yield episode, record.turns


def _usage_of(sample: "EvalSample") -> dict[str, Any]:
    """Inspect counts cached tokens apart from the other tokens of a prompt."""
    if not (used := list(sample.model_usage.values())):
        return {}
    cached = sum((u.input_tokens_cache_read or 0) + (u.input_tokens_cache_write or 0) for u in used)
    costs = [each.total_cost for each in used if each.total_cost is not None]
    return {
        "input_tokens": cached + sum(each.input_tokens for each in used),
        "output_tokens": sum(each.output_tokens for each in used),
        "cost": sum(costs) if len(costs) == len(used) else None,
    }

"""The planners' part of a benchmark: their plans are written and stored before any is played."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from workflowbench.agents.language import LanguageAgent
from workflowbench.agents.language_planner import PlanPrompt, WrittenPlan, ask_for_plans
from workflowbench.agents.planners import is_model, prompt_for, to_play
from workflowbench.agents.registry import ModelOptions
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.plans import PLANS_FORMAT, PlanRecord, RunPlans, planner_of
from workflowbench.evaluation.run.schedule import Schedule
from workflowbench.evaluation.run.text.estimate import Estimate, estimate_planning
from workflowbench.evaluation.run.text.runner import RunStopped, TextRun, how_to_resume
from workflowbench.evaluation.sweep import points_of
from workflowbench.llm import Model, SpendingCapReached, Usage, load_model, run_sync
from workflowbench.llm.ledger import Ledger
from workflowbench.llm.messages import well_formed
from workflowbench.llm.privacy import Masker
from workflowbench.runs.folder import check_same_run
from workflowbench.runs.manifest import Manifest, write_manifest
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.workflows.flaw_registry import is_generated
from workflowbench.workflows.source import load_tasks
from workflowbench.workflows.task import Task


class PlannerRun:
    """Gives a schedule the plans of the folder `out`: `add_to` its manifest, `ask`, then `finish`.

    `stored` is the manifest of the run that is being resumed. Only `options` load a model.

    Attributes:
        models: Each model planner, by its condition; None if it has written all its plans.
    """

    def __init__(
        self,
        schedule: Schedule[Any],
        out: Path,
        stored: Manifest | None,
        options: ModelOptions | None = None,
    ) -> None:
        self._schedule, self._out, suite = schedule, out, schedule.suite
        self._conditions = list(filter(is_generated, dict.fromkeys(suite.conditions)))
        self._is_planned = stored is not None and stored.suite_hash is not None
        self._identities = dict(stored.config.get("planners", {})) if stored else {}
        self.models: dict[str, Model | None] = dict.fromkeys(self._identities)
        self._tasks: list[Task] = []
        if not self._conditions:
            return
        schedule.check()
        if stored is not None:  # before its plans are taken for those of this suite
            found, wanted = (
                Manifest(kind="benchmark", config={"suite": each})
                for each in (stored.config.get("suite"), suite.model_dump(mode="json"))
            )
            check_same_run(out, found, wanted)
            schedule.use_plans(RunPlans.stored(out, stored))
        for condition in self._conditions if options and not self._is_planned else ():
            assert options is not None
            if condition in self._identities or is_model(planner_of(condition), options.file):
                self._load(condition, options)

    def _load(self, condition: str, options: ModelOptions) -> None:
        cache = options.share_replies or None
        model = load_model(
            planner_of(condition), options.file, sampling=options.sampling, cache=cache
        )
        model.resume_sampling(self._identities.get(condition, {}).get("sampling", {}))
        self._identities[condition] = model.mask(LanguageAgent(model).identity())
        self.models[condition] = model
        self._schedule.plans.awaited.add(condition)
        suite = self._schedule.suite  # a task's request is the same at every point of a sweep
        self._tasks = self._tasks or load_tasks(suite.at(points_of(suite.sweep)[0]).source())

    def _left(self) -> dict[str, tuple[Model, dict[str, PlanPrompt]]]:
        """Each model that has plans left to write, with its prompts by task."""
        return {
            condition: (model, {task.id: prompt_for(task) for task in lacking})
            for condition, model in self.models.items()
            if model and (lacking := self._schedule.plans.lacking(condition, self._tasks))
        }

    def estimates(self) -> list[Estimate]:
        """Estimate the plans that models have yet to write. No model is called."""
        return [
            estimate_planning(condition, model, list(prompts.values()))
            for condition, (model, prompts) in self._left().items()
        ]

    def add_to(self, manifest: Manifest) -> None:
        if self._identities:
            manifest.config["planners"] = self._identities
        if self._conditions and not self._is_planned:
            manifest.suite_hash = None  # it is a hash of the plans too
            manifest.benchmark_details["plans_format"] = PLANS_FORMAT

    def ask(
        self, manifest: Manifest, text_run: TextRun, progress: Callable[[int, int], None]
    ) -> None:
        """Have the models write what they have left, or raise RunStopped with the rest stored."""
        plans = self._schedule.plans
        if not plans.awaited:
            return
        plans.save(self._out)
        ledger, left = text_run.ledger(self._out, manifest), self._left()
        manifest.benchmark_details.pop("stopped", None)
        total = len(self._tasks) * len(plans.awaited)
        done = total - sum(len(prompts) for _, prompts in left.values())
        tasks = {task.id: task for task in self._tasks}
        try:
            for condition, (model, prompts) in left.items():

                def take(
                    task: str, plan: WrittenPlan, name: str = condition, mask: Masker = model.mask
                ) -> None:
                    nonlocal done
                    plans.append(
                        self._out, PlanRecord(name, task, _masked(plan, tasks[task], mask))
                    )
                    done += 1
                    progress(done, total)

                progress(done, total)
                failed = run_sync(_paying(ledger, model, prompts, text_run.concurrency, take))
                if failed:
                    raise self._stopped(manifest, condition, failed)
                model.close()
        except BaseException:
            text_run.close_models()
            raise
        finally:
            ledger.save()
        notes = manifest.benchmark_details.setdefault("source_notes", [])
        asked, plans.awaited = sorted(plans.awaited), set()
        notes += [_note(name, self._tasks, plans.for_tasks(name, self._tasks)) for name in asked]
        self._schedule.use_plans(plans)

    def _stopped(
        self, manifest: Manifest, condition: str, failed: Mapping[str, WorkflowBenchError]
    ) -> RunStopped:
        capped = [task for task, error in failed.items() if isinstance(error, SpendingCapReached)]
        task = next(iter(capped or failed))
        why = f"{condition} lacks {len(failed):,} of its plans, such as {task}'s: {failed[task]}"
        manifest.status, manifest.benchmark_details["stopped"] = "stopped", why
        again = how_to_resume(self._out) + " and a higher --max-cost" * bool(capped)
        return RunStopped(f"{why}. To go on, {again}")

    def finish(self, manifest: Manifest) -> None:
        """Store the plans, and only then the hash that says that they are all there."""
        details = manifest.benchmark_details
        if self._conditions and not (self._is_planned and "plans_format" in details):
            suite_hash = self._schedule.suite_hash
            self._schedule.plans.save(self._out)
            manifest.suite_hash, details["plans_format"] = suite_hash, PLANS_FORMAT
            write_manifest(self._out, manifest)


async def _paying(
    ledger: Ledger,
    model: Model,
    prompts: Mapping[str, PlanPrompt],
    concurrency: int,
    take: Callable[[str, WrittenPlan], None],
) -> dict[str, WorkflowBenchError]:
    saving = asyncio.create_task(ledger.keep_saving())
    try:
        return await ask_for_plans(model, prompts, concurrency, take)
    finally:
        saving.cancel()


def _masked(plan: WrittenPlan, task: Task, mask: Masker) -> WrittenPlan:
    """Mask the model's own words. The task's are public, and masked would spoil a right plan."""
    public = list(well_formed(task.values).values())
    for tool in builtin_catalog():
        public += [tool.name, tool.gives, *tool.needs, *(each.name for each in tool.parameters)]

    def hide(value: Any) -> Any:
        return value if value in public else mask(value)

    steps = tuple(
        replace(
            step,
            tool=hide(step.tool),
            inputs={hide(need): hide(artifact) for need, artifact in step.inputs.items()},
            arguments={hide(name): hide(value) for name, value in step.arguments.items()},
        )
        for step in plan.steps
    )
    words = {name: mask(getattr(plan, name)) for name in ("reasons", "stand_ins", "complaints")}
    return replace(plan, steps=steps, cannot=mask(plan.cannot), **words)


def _note(condition: str, tasks: list[Task], plans: list[WrittenPlan]) -> str:
    shortened = sum(
        len(to_play(task, plan)[1].steps) < len(plan.steps)
        for task, plan in zip(tasks, plans, strict=True)
    )
    usage = sum((plan.usage for plan in plans if plan.usage), Usage())
    return (
        f"{condition}: of {len(plans):,} plans, {sum(bool(p.complaints) for p in plans):,} stayed "
        f"invalid, {sum(bool(p.cannot) for p in plans):,} were declined and {shortened:,} lost "
        f"steps that cannot be played; {usage}"
    )

"""The options of `bench` and `mcp` that a resumed run takes from its manifest, unless given."""

from collections.abc import Sequence

from workflowbench.agents.text import OPTIMAL
from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.suite import Suite, load_suite
from workflowbench.plugins import import_attribute
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest


def suite_for(stored: Manifest | None, name: str | None, default: str, **changes: object) -> Suite:
    if stored is None or name is not None:
        return load_suite(name or default, **changes)
    for module in set(stored.benchmark_details.get("flaw_modules", {}).values()) - {"__main__"}:
        import_attribute(f"{module}:__name__")
    given = {key: value for key, value in changes.items() if value is not None}
    return validate(Suite, stored.config.get("suite", {}) | given, MANIFEST_FILE)


def seed_for(stored: Manifest | None, seed: int | None) -> int:
    if seed is not None:
        return seed
    return int(stored.config.get("seed", 0)) if stored else 0


def strategies_for(stored: Manifest | None, given: Sequence[str] | None) -> list[str]:
    kept = stored.config.get("strategies") if stored else None
    return [name.strip() for name in ",".join(given or kept or [OPTIMAL]).split(",")]


def agents_of(stored: Manifest | None) -> dict[str, str]:
    """The stored run's specs, by name."""
    if stored is None:
        return {}
    config = stored.config
    specs = dict(zip(config.get("names", ()), config.get("agents", ()), strict=False))
    specs |= dict.fromkeys(config.get("text_agents", ()))
    specs |= stored.benchmark_details.get("specs", {})
    if unknown := [name for name, spec in specs.items() if spec is None]:
        raise WorkflowBenchError(
            f"--out holds a run of {unknown[0]}, and not its spec; name the agents with --agent"
        )
    return specs

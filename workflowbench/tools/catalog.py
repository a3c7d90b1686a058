"""A set of tools, and the capability graph that their needs and outputs make."""

import bisect
import dataclasses
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.tools.tool import Tool, ToolSignature, in_words

if TYPE_CHECKING:
    from workflowbench.tools.retrieval.index import ToolIndex


class Catalog:
    """A set of tools, and the dependency graph that their inputs and outputs form.

    `catalog[name]` returns a tool, and `len`, `in` and iteration work as for a collection.
    Iteration and the queries of the graph give tools in the order of their names.

    Args:
        tools: The tools, each with a unique name.
        artifacts: For each artifact, the noun phrase that generated requests use for it.
        signatures: For each imported tool, the name and parameters with which it is really called.
    """

    def __init__(
        self,
        tools: Iterable[Tool] = (),
        artifacts: Mapping[str, str] | None = None,
        signatures: Mapping[str, ToolSignature] | None = None,
    ) -> None:
        self._artifacts = dict(artifacts or {})
        self._signatures = dict(signatures or {})
        self._by_name: dict[str, Tool] = {}
        self._sorted: list[Tool] = []
        self._givers: dict[str, list[Tool]] = {}
        self._consumers: dict[str, list[Tool]] = {}
        self._capabilities: dict[str, list[Tool]] = {}
        self._index: ToolIndex | None = None
        for tool in sorted(tools, key=attrgetter("name")):
            self.register(tool)

    def __len__(self) -> int:
        return len(self._sorted)

    def __iter__(self) -> Iterator[Tool]:
        return iter(tuple(self._sorted))

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Tool:
        if name not in self._by_name:
            raise unknown_name("tool", name, self._by_name)
        return self._by_name[name]

    def __repr__(self) -> str:
        return f"<Catalog of {len(self)} tools>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_index": None}

    def register(self, tool: Tool) -> None:
        """Add `tool` to the catalog.

        Raises:
            WorkflowBenchError: If its name is taken, its reliability is not in (0, 1], or it needs
                or gives other artifacts than its alternatives. The catalog is then unchanged.
        """
        self._check(tool)
        if self._index is not None:
            self._index.add([tool])
        self._by_name[tool.name] = tool
        for group in (
            self._sorted,
            self._givers.setdefault(tool.gives, []),
            self._capabilities.setdefault(tool.capability, []),
            *(self._consumers.setdefault(need, []) for need in set(tool.needs)),
        ):
            bisect.insort(group, tool, key=attrgetter("name"))

    def _check(self, tool: Tool) -> None:
        if tool.name in self._by_name:
            raise WorkflowBenchError(f"the tool name {tool.name!r} is used twice")
        if not 0 < tool.reliability <= 1:
            raise WorkflowBenchError(
                f"the reliability of {tool.name!r} must be above 0 and at most 1, "
                f"got {tool.reliability}"
            )
        for other in self._capabilities.get(tool.capability, ())[:1]:
            if (sorted(other.needs), other.gives) != (sorted(tool.needs), tool.gives):
                raise WorkflowBenchError(
                    f"{tool.name!r} and {other.name!r} share the capability "
                    f"{tool.capability!r}, so they must need and give the same"
                )

    @property
    def domains(self) -> tuple[str, ...]:
        """The domains of the tools, sorted."""
        return tuple(sorted({tool.domain for tool in self._sorted}))

    @property
    def artifacts(self) -> Mapping[str, str]:
        """The noun phrase of each artifact that was given one."""
        return MappingProxyType(self._artifacts)

    @property
    def signatures(self) -> Mapping[str, ToolSignature]:
        """How each imported tool is really called. Any other takes its needs by their names."""
        return MappingProxyType(self._signatures)

    def describe_artifact(self, name: str) -> str:
        """Return the noun phrase of the artifact `name`, or else that name in words."""
        return self._artifacts.get(name) or in_words(name)

    def digest(self) -> str:
        """Return a hash of the tools and artifacts, which does not depend on their order."""
        content = [[dataclasses.astuple(tool) for tool in self], sorted(self._artifacts.items())]
        return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()

    def givers(self, artifact: str) -> tuple[Tool, ...]:
        """Return the tools that give `artifact`."""
        return tuple(self._givers.get(artifact, ()))

    def consumers(self, artifact: str) -> tuple[Tool, ...]:
        """Return the tools that need `artifact`."""
        return tuple(self._consumers.get(artifact, ()))

    def needs(self, name: str) -> tuple[str, ...]:
        """Return the artifacts that the tool `name` needs."""
        return self[name].needs

    def alternatives(self, name: str) -> tuple[Tool, ...]:
        """Return the other tools with the capability of the tool `name`, which can replace it."""
        same = self._capabilities[self[name].capability]
        return tuple(other for other in same if other.name != name)

    def look_alikes(self, name: str) -> tuple[Tool, ...]:
        """Return the tools that give the same artifact as the tool `name`, but do another job."""
        tool = self[name]
        givers = self._givers[tool.gives]
        return tuple(other for other in givers if other.capability != tool.capability)

    def recommend(self, need: str, k: int = 5) -> tuple[Tool, ...]:
        """Return the tools that best meet a need, best first.

        Args:
            need: An artifact's name, whose givers are then ranked by reliability. Any other text
                is a query for `ToolIndex.search`.
            k: The most tools to return.
        """
        if k < 1:
            raise WorkflowBenchError(f"k must be at least 1, got {k}")
        if need in self._givers:
            return tuple(sorted(self._givers[need], key=lambda tool: -tool.reliability)[:k])
        if self._index is None:
            from workflowbench.tools.retrieval.index import ToolIndex

            self._index = ToolIndex(self)
        return tuple(match.tool for match in self._index.search(need, k))

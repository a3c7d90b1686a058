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
    """Tools by name. Iteration and every answer of the graph are sorted by name.

    Args:
        tools: The tools, each with a name of its own.
        artifacts: For each artifact, the noun phrase by which requests speak of it.
        signatures: For each imported tool, how it is really called.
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
        """Add a tool. One that is refused leaves the catalog as it was."""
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
        return tuple(sorted({tool.domain for tool in self._sorted}))

    @property
    def artifacts(self) -> Mapping[str, str]:
        """The artifacts that have a noun phrase of their own."""
        return MappingProxyType(self._artifacts)

    @property
    def signatures(self) -> Mapping[str, ToolSignature]:
        """How each imported tool is really called. Any other takes its needs by their names."""
        return MappingProxyType(self._signatures)

    def describe_artifact(self, name: str) -> str:
        """The artifact's noun phrase, or else its name in words."""
        return self._artifacts.get(name) or in_words(name)

    def digest(self) -> str:
        """A hash of the tools and artifacts, whatever order they were given in."""
        content = [[dataclasses.astuple(tool) for tool in self], sorted(self._artifacts.items())]
        return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()

    def givers(self, artifact: str) -> tuple[Tool, ...]:
        """The tools that give `artifact`."""
        return tuple(self._givers.get(artifact, ()))

    def consumers(self, artifact: str) -> tuple[Tool, ...]:
        """The tools that need `artifact`."""
        return tuple(self._consumers.get(artifact, ()))

    def needs(self, name: str) -> tuple[str, ...]:
        """The artifacts that a tool needs."""
        return self[name].needs

    def alternatives(self, name: str) -> tuple[Tool, ...]:
        """The other tools that can replace this one."""
        same = self._capabilities[self[name].capability]
        return tuple(other for other in same if other.name != name)

    def look_alikes(self, name: str) -> tuple[Tool, ...]:
        """The tools that give the same kind of artifact as this one, with other content."""
        tool = self[name]
        givers = self._givers[tool.gives]
        return tuple(other for other in givers if other.capability != tool.capability)

    def recommend(self, need: str, k: int = 5) -> tuple[Tool, ...]:
        """Up to `k` tools for a need, best first.

        For an artifact's name these are its givers, by reliability. Other words are searched for.
        """
        if k < 1:
            raise WorkflowBenchError(f"k must be at least 1, got {k}")
        if need in self._givers:
            return tuple(sorted(self._givers[need], key=lambda tool: -tool.reliability)[:k])
        if self._index is None:
            from workflowbench.tools.retrieval.index import ToolIndex

            self._index = ToolIndex(self)
        return tuple(match.tool for match in self._index.search(need, k))

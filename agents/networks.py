"""The networks of the trained agents. Each gives a score for every action, and a value."""

import os
import sys
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from workflowbench.envs.slots import SlotLayout
from workflowbench.errors import WorkflowBenchError
from workflowbench.plugins import import_attribute
from workflowbench.simulator.kernel.graph.features import SUMMARY_FEATURES, TOOL_FEATURES

MAX_WIDTH = 4096
MAX_LAYERS = 8
TRUSTED_NETWORKS = "WORKFLOWBENCH_NETWORKS"

Width = Annotated[int, Field(ge=1, le=MAX_WIDTH)]
Widths = Annotated[tuple[Width, ...], Field(min_length=1, max_length=MAX_LAYERS)]


class Part(NamedTuple):
    """One array of the graph observation, without the batch's dimension."""

    shape: tuple[int, ...]
    dtype: str


class Architecture(BaseModel):
    """What it takes to build a network: a user's `custom` class, a slot network or an MLP.

    With `slots`, `hidden` is the width for each slot and then that of the shared context. With
    `parts`, it reads the graph observation, and `observations` is the size of its flat part.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    observations: int = Field(ge=1)
    actions: int = Field(ge=1)
    hidden: Widths
    slots: SlotLayout | None = None
    custom: str | None = Field(default=None, exclude_if=lambda spec: spec is None)
    parts: dict[str, Part] | None = Field(default=None, exclude_if=lambda parts: parts is None)

    def build(self) -> nn.Module:
        if self.custom is not None:
            return self._build_custom(self.custom)
        if self.slots is None:
            return FlatNetwork(self.observations, self.hidden, self.actions)
        kind = GraphNetwork if self.parts else SlotNetwork
        return kind(self.slots, self.hidden[0], self.hidden[-1])

    def _build_custom(self, spec: str) -> nn.Module:
        kind = import_attribute(spec)
        if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
            raise WorkflowBenchError(f"the network {spec} is not a subclass of torch.nn.Module")
        try:
            sizes = {
                key: part.shape for key, part in (self.parts or {}).items()
            } or self.observations
            network = kind(observations=sizes, actions=self.actions, hidden=self.hidden)
            with torch.no_grad():
                outputs = network.eval()(self._zeros(2, network))
            shapes = [tuple(output.shape) for output in outputs]
        except Exception as error:
            raise WorkflowBenchError(f"the network {spec} failed: {error!r}") from error
        if shapes != [(2, self.actions), (2,)]:
            raise WorkflowBenchError(
                f"the network {spec} must return scores of shape (rows, {self.actions}) and "
                f"values of shape (rows,); for 2 rows it gave {shapes}"
            )
        return network.train()

    def _zeros(self, rows: int, network: nn.Module) -> Any:
        if not self.parts:
            return torch.zeros(rows, self.observations)
        zeros = {}
        for key in getattr(network, "observation_keys", self.parts):
            shape, dtype = self.parts[key]
            part = torch.zeros(rows, *shape, dtype=getattr(torch, dtype))
            zeros[key] = part.float() if part.is_floating_point() else part
        return zeros

    def describe(self) -> str:
        """Return it in the words of a config, for an error message."""
        kind = self.custom or ("slots" if self.slots else "mlp")
        reads = "the graph observation" if self.parts else f"{self.observations} features"
        return f"network={kind}, hidden={list(self.hidden)} on {reads}"

    def check_trusted(self, source: object) -> None:
        """Refuse to import a module on a file's word alone, since importing runs its code."""
        if self.custom is None or self.custom in os.environ.get(TRUSTED_NETWORKS, "").split(","):
            return
        if self.custom.partition(":")[0].removesuffix(".py") not in sys.modules:
            raise WorkflowBenchError(
                f"{source} needs the network {self.custom!r}, and importing it runs its code; "
                f"if you trust it, set {TRUSTED_NETWORKS} to that name"
            )

    def fits(self, observations: int, actions: int) -> bool:
        """Whether it can play in spaces of these sizes. A slot network takes any number."""
        if self.slots is None:
            return (observations, actions) == (self.observations, self.actions)
        count, rest = divmod(observations - self.slots.global_features, self.slots.slot_features)
        return not rest and actions == count * self.slots.slot_actions + self.slots.plain_actions


class FlatNetwork(nn.Module):
    def __init__(self, observations: int, hidden: tuple[int, ...], actions: int) -> None:
        super().__init__()
        self.body = nn.Sequential()
        for inputs, outputs in zip((observations, *hidden), hidden, strict=False):
            self.body.extend([nn.Linear(inputs, outputs), nn.ReLU()])
        self.scores = _output(hidden[-1], actions)
        self.value = _output(hidden[-1], 1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        features = self.body(observations)
        return self.scores(features), self.value(features).squeeze(1)


class SlotNetwork(nn.Module):
    """Reads every slot with the same weights, and points at one, so their order cannot matter."""

    def __init__(self, layout: SlotLayout, width: int, context: int) -> None:
        super().__init__()
        self.layout = layout
        self.read = nn.Linear(layout.slot_features, width)
        self.context = nn.Sequential(
            nn.Linear(layout.global_features + width, context),
            nn.ReLU(),
            nn.Linear(context, context),
            nn.ReLU(),
        )
        self.advise = nn.Linear(context, width)
        self.reread = nn.Linear(width, width, bias=False)
        self.slot_scores = _output(width, layout.slot_actions)
        self.plain_scores = _output(context, layout.plain_actions)
        self.value = _output(context, 1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        shared = self.layout.global_features
        slots = torch.unflatten(observations[:, :-shared], 1, (-1, self.layout.slot_features))
        return self.judge(slots, observations[:, -shared:])

    def judge(self, features: Tensor, shared: Tensor) -> tuple[Tensor, Tensor]:
        """Return the scores and values, given each slot's features and the global ones."""
        slots = self.read(features.flatten(0, 1)).relu_().unflatten(0, features.shape[:2])
        # Unlike a sum or a mean, the maximum does not drift with the number of distractors.
        strongest = _strongest(slots)
        context = self.context(torch.cat([shared, strongest], dim=1))
        informed = self.reread(slots).add_(self.advise(context).unsqueeze(1)).relu_()
        # Transposed, since a product with so few columns is slow.
        layer = self.slot_scores
        pointed = torch.addmm(layer.bias.unsqueeze(1), layer.weight, informed.flatten(0, 1).T)
        blocks = torch.unflatten(pointed, 1, features.shape[:2]).unbind()
        scores = torch.cat([*blocks, self.plain_scores(context)], dim=1)
        return scores, self.value(context).squeeze(1)


class GraphNetwork(nn.Module):
    """A slot network that also reads what the graph observation says of each tool, and of all."""

    observation_keys = ("flat", "tools", "summary")

    def __init__(self, layout: SlotLayout, width: int, context: int) -> None:
        super().__init__()
        self.layout = layout
        wider = layout._replace(
            slot_features=layout.slot_features + TOOL_FEATURES,
            global_features=layout.global_features + SUMMARY_FEATURES,
        )
        self.slots = SlotNetwork(wider, width, context)

    def forward(self, observations: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        flat, shared = observations["flat"], self.layout.global_features
        slots = torch.unflatten(flat[:, :-shared], 1, (-1, self.layout.slot_features))
        return self.slots.judge(
            torch.cat([slots, observations["tools"]], dim=2),
            torch.cat([flat[:, -shared:], observations["summary"]], dim=1),
        )


def _strongest(slots: Tensor) -> Tensor:
    """Each feature's maximum over the slots."""
    if not slots.requires_grad:
        return slots.amax(dim=1)
    # `argmax` takes ten times as long as pooling, and the gradients of pooling and `amax` are slow.
    image = slots.detach().unsqueeze(2).permute(0, 3, 1, 2)
    _, places = nn.functional.max_pool2d(image, image.shape[2:], return_indices=True)
    return slots.gather(1, places.flatten(1).unsqueeze(1)).squeeze(1)


def _output(inputs: int, outputs: int) -> nn.Linear:
    """It starts near zero, so that the first policy is near uniform."""
    layer = nn.Linear(inputs, outputs)
    with torch.no_grad():
        layer.weight.mul_(0.1)
        layer.bias.zero_()
    return layer

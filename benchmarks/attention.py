"""The network that `ppo-graph` was chosen over: one that attends over tools and plan steps."""

import torch
from torch import nn

from workflowbench.agents.networks import SlotNetwork
from workflowbench.envs.workflow import WorkflowEnv

HEADS = 2


class AttentionNetwork(nn.Module):
    """Each tool attends to all tools and steps, and the slot network reads what it gathered."""

    observation_keys = ("flat", "tools", "summary", "plan", "plan_tools")

    def __init__(self, observations, actions, hidden):
        super().__init__()
        self.layout = layout = WorkflowEnv.metadata["slot_layout"]
        width, features = hidden[0], layout.slot_features + observations["tools"][1]
        self.tool = nn.Linear(features, width)
        self.step = nn.Linear(observations["plan"][1], width)
        self.attention = nn.MultiheadAttention(width, HEADS, batch_first=True)
        wider = layout._replace(
            slot_features=features + width,
            global_features=layout.global_features + observations["summary"][0],
        )
        self.slots = SlotNetwork(wider, width, hidden[-1])

    def forward(self, observations):
        flat, shared = observations["flat"], self.layout.global_features
        slots = flat[:, :-shared].unflatten(1, (-1, self.layout.slot_features))
        features = torch.cat([slots, observations["tools"]], dim=2)
        tools, called = self.tool(features).relu(), observations["plan_tools"].long()
        of_step = tools.gather(1, called.clamp(min=0)[:, :, None].expand(-1, -1, tools.shape[2]))
        steps = self.step(observations["plan"].to(flat.dtype)).relu() + of_step
        nodes = torch.cat([tools, steps], dim=1)
        absent = nn.functional.pad(called < 0, (tools.shape[1], 0))
        gathered, _ = self.attention(tools, nodes, nodes, absent, need_weights=False)
        return self.slots.judge(
            torch.cat([features, gathered], dim=2),
            torch.cat([flat[:, -shared:], observations["summary"]], dim=1),
        )

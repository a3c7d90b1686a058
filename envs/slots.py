"""How an environment's observation and actions divide among interchangeable slots."""

from typing import NamedTuple


class SlotLayout(NamedTuple):
    """An environment has this as `metadata["slot_layout"]`.

    The observation is each slot's features in turn, and then the global ones. The actions are one
    block for each kind that names a slot, and then the plain ones.
    """

    slot_features: int
    global_features: int
    slot_actions: int
    plain_actions: int

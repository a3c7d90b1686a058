"""The twenty choices: accept the answer, or repair the code in one of nineteen ways."""

from collections.abc import Callable
from dataclasses import dataclass

from workflowbench.tables.diagnosis.symptoms import Evidence, Finding
from workflowbench.tables.repair import rewrites
from workflowbench.tables.repair.prompts import PROMPTS

ACCEPT = 0


@dataclass(frozen=True)
class Strategy:
    """`rewrite` is the repair, if any, that needs no model."""

    name: str
    rewrite: Callable[[Evidence, list[Finding]], str] | None = None

    @property
    def advice(self) -> str:
        """What a model is told."""
        return str(PROMPTS["advice"][self.name])


# The order is that of the actions.
STRATEGIES = (
    Strategy("accept"),
    Strategy("column_names", rewrites.respell),
    Strategy("type_conversion", rewrites.convert_types),
    Strategy("number_cleaning", rewrites.clean_numbers),
    Strategy("dates", rewrites.parse_dates),
    Strategy("relaxed_filters", rewrites.relax_filters),
    Strategy("value_matching", rewrites.match_values),
    Strategy("missing_values", rewrites.drop_gaps),
    Strategy("total_rows", rewrites.drop_total),
    Strategy("index_bounds", rewrites.with_better),
    Strategy("empty_results", rewrites.widen_filters),
    Strategy("aggregation"),
    Strategy("sort_direction"),
    Strategy("answer_shape"),
    Strategy("missing_answer", rewrites.set_answer),
    Strategy("syntax", rewrites.mend_syntax),
    Strategy("imports", rewrites.fix_imports),
    Strategy("removed_apis", rewrites.replace_removed),
    Strategy("slow_loops", rewrites.speed_up),
    Strategy("regeneration"),
)
ACTIONS = {strategy.name: action for action, strategy in enumerate(STRATEGIES)}
REGENERATE = ACTIONS["regeneration"]

"""The twenty choices: accept the answer, or repair the code in one of nineteen ways."""

from collections.abc import Callable
from dataclasses import dataclass

from workflowbench.tables.diagnosis.symptoms import Evidence, Finding
from workflowbench.tables.repair import rewrites

ACCEPT = 0


@dataclass(frozen=True)
class Strategy:
    """`advice` is what a model is told; `rewrite` is the repair, if any, that needs no model."""

    name: str
    advice: str
    rewrite: Callable[[Evidence, list[Finding]], str] | None = None


# The order is that of the actions.
STRATEGIES = (
    Strategy("accept", ""),
    Strategy("column_names", "Use only the listed columns, spelt exactly.", rewrites.respell),
    Strategy(
        "type_conversion",
        "Compare numbers with numbers: convert text with pd.to_numeric(errors='coerce').",
        rewrites.convert_types,
    ),
    Strategy(
        "number_cleaning",
        "Strip separators, currency signs and units from the numbers, then convert them.",
        rewrites.clean_numbers,
    ),
    Strategy(
        "dates", "Parse dates with pd.to_datetime before comparing them.", rewrites.parse_dates
    ),
    Strategy(
        "relaxed_filters",
        "Loosen the filter: ignore case and spaces, use str.contains, and check its limits.",
        rewrites.relax_filters,
    ),
    Strategy(
        "value_matching",
        "Filter on the value that the question names, spelt as in the table.",
        rewrites.match_values,
    ),
    Strategy("missing_values", "Drop the rows with missing values first.", rewrites.drop_gaps),
    Strategy("total_rows", "Leave out the row that is a total of the others.", rewrites.drop_total),
    Strategy(
        "index_bounds",
        "Pick rows with .iloc, whose positions run from 0, and whose last is -1.",
        rewrites.with_better,
    ),
    Strategy(
        "empty_results",
        "No row passed the filter. Keep only the conditions that the question sets.",
        rewrites.widen_filters,
    ),
    Strategy(
        "aggregation",
        "Use the aggregate that is asked for: len to count rows, sum to add, mean to average.",
    ),
    Strategy("sort_direction", "Check whether the question wants the highest or the lowest."),
    Strategy(
        "answer_shape",
        "Set `answer` to just the value that is asked for, not its row or its label.",
    ),
    Strategy("missing_answer", "Assign the result to `answer`.", rewrites.set_answer),
    Strategy("syntax", "Write complete, valid Python and nothing else.", rewrites.mend_syntax),
    Strategy(
        "imports",
        "Use df, pd and np as given, import anything else, and read no files.",
        rewrites.fix_imports,
    ),
    Strategy("removed_apis", "Use only methods of current pandas.", rewrites.replace_removed),
    Strategy("slow_loops", "Replace loops with operations on whole columns.", rewrites.speed_up),
    Strategy("regeneration", "Start again, and answer the question in another way."),
)
ACTIONS = {strategy.name: action for action, strategy in enumerate(STRATEGIES)}
REGENERATE = ACTIONS["regeneration"]

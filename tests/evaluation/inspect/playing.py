"""Running our tasks under Inspect's mock model."""

import itertools

import inspect_ai
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from tests.live import desk
from workflowbench import load_results
from workflowbench.evaluation.inspect.logs import run_folders
from workflowbench.evaluation.inspect.tasks import live

RIGHT = [("close", {"id": 1}), ("close", {"id": 2})]
FINISH = ("finish", {"success": True, "answer": "open"})
_ids = itertools.count()


def model_of(next_move, name="m"):
    """`next_move(messages)` gives a text, a (tool, arguments) pair, an output or an exception."""

    def answer(messages, *_):
        move = next_move([{"role": each.role, "content": each.text} for each in messages])
        if isinstance(move, Exception):
            raise move
        if isinstance(move, tuple):
            move = ModelOutput.for_tool_call(name, *move, tool_call_id=f"call{next(_ids)}")
        output = ModelOutput.from_content(name, move) if isinstance(move, str) else move
        output.usage = ModelUsage(
            input_tokens=10, input_tokens_cache_read=5, output_tokens=2, total_tokens=17
        )
        return output

    return get_model(f"mockllm/{name}", custom_outputs=answer, memoize=False)


def saying(*moves, name="m"):
    """A model that makes these moves in each episode, and then repeats the last."""

    def next_move(messages):
        made = sum(message["role"] == "assistant" for message in messages)
        return moves[min(made, len(moves) - 1)]

    return model_of(next_move, name)


def desk_task(**changes):
    plain = {"world": desk.SPEC, "flaw": "clean", "fault_rate": 0, "max_tasks": 1}
    return live(**plain | changes)


def evaluate(task, model, log_dir="logs", **options):
    (log,) = inspect_ai.eval(task, model, log_dir=log_dir, display="none", **options)
    return log


def results_of(log):
    return load_results(run_folders([log.location]), actions=True)


def metric(log, score, name="mean"):
    return next(each for each in log.results.scores if each.name == score).metrics[name].value

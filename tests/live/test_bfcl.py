import decimal
import json
import pickle
import subprocess
import sys
import zipfile
from functools import partial

import pytest

from benchmarks.live_players import CHEATS
from tests.live.strict import assert_strict
from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.bfcl import Bfcl
from workflowbench.live.episode import LiveEpisode, play_script
from workflowbench.live.faults import DEFAULT_RATES
from workflowbench.live.loading import load_world
from workflowbench.live.reference import Reference
from workflowbench.live.scripts import SCRIPTS

SOURCE = "bfcl_eval/eval_checker/multi_turn_eval/func_source_code"
TRAVEL = """
import random
from bfcl_eval.eval_checker.multi_turn_eval.func_source_code.long_context import FARES

class TravelAPI:
    def _load_scenario(self, scenario):
        self._random = random.Random(1)
        self.booking_record = scenario["booking_record"]

    def get_flight_cost(self, city: str):
        return {"fare": FARES[city], "queue": self._random.random()}

    def book_flight(self, city: str, fare: float, message: str = ""):
        key = f"B{self._random.randrange(10**6)}"
        self.booking_record[key] = {"city": city, "fare": fare, "message": message}
        return {"booking_id": key} if fare > 0 else {"error": "no fare"}

    def cancel_booking(self, booking_id: str):
        del self.booking_record[booking_id]

    def get_booking_history(self):
        return {"bookings": self.booking_record}

    def wipe(self):
        self.booking_record = {}
"""
TOOLS = {
    "get_flight_cost": {"city": "string"},
    "book_flight": {"city": "string", "fare": "float", "message": "string"},
    "cancel_booking": {"booking_id": "string"},
    "get_booking_history": {},
}
GOLD = {
    "two": [
        ["get_flight_cost('Oslo')", "book_flight('Oslo', fare=310.5, message='Hello')"],
        ["book_flight(city='Rome', fare=120)"],
    ],
    "looks": [["get_booking_history()"], []],
    "fails": [["cancel_booking('B0')"], []],
    "computes": [["book_flight('Oslo', fare=len('abc'))"], []],
}


@pytest.fixture
def folder(tmp_path):
    turns = [[{"role": "user", "content": text}] for text in ("Fly me to Oslo.", "Rome, for 120.")]
    entry = {
        "question": turns,
        "initial_config": {"TravelAPI": {"booking_record": {}}},
        "involved_classes": ["TravelAPI"],
    }
    docs = [
        {
            "name": name,
            "description": name,
            "parameters": {
                "type": "dict",
                "properties": {n: {"type": kind} for n, kind in types.items()},
                "required": [n for n in types if n != "message"],
            },
        }
        for name, types in TOOLS.items()
    ]
    data = {
        "BFCL_v4_multi_turn_base": [entry | {"id": name} for name in GOLD],
        "possible_answer/BFCL_v4_multi_turn_base": [
            {"id": name, "ground_truth": calls} for name, calls in GOLD.items()
        ],
        "multi_turn_func_doc/travel_booking": docs,
    }
    files = {f"bfcl_eval/data/{n}.json": "\n".join(map(json.dumps, v)) for n, v in data.items()}
    files[f"{SOURCE}/travel_booking.py"] = TRAVEL
    files[f"{SOURCE}/long_context.py"] = "FARES = {'Oslo': 310.5, 'Rome': 120}"
    files["bfcl_eval/__init__.py"] = "import a_dependency_that_is_not_installed"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def first(folder):
    world = load_world(f"bfcl:{folder}")
    return Reference(world, world.task_at("test", 0))


def played(player, reference, rates=None):
    with LiveEpisode(reference, reference.task.reference, rates or {}, "0") as episode:
        player(episode)
    return episode


def test_turns_become_requests_and_looked_up_values_become_references(folder):
    task = first(folder).task
    assert task.requests == ("Fly me to Oslo.", "Rome, for 120.")
    assert [(step.turn, step.inputs) for step in task.reference] == [
        (0, {}),
        (0, {"fare": "step1.fare"}),
        (1, {}),
    ]
    assert not [name for name in sys.modules if name.startswith("bfcl_eval")]


def test_tasks_that_cannot_be_graded_are_left_out_and_named(folder):
    world = Bfcl(folder)
    assert (world.task_count("test"), world.task_count("train")) == (1, 0)
    causes = {"looks": "changes nothing", "fails": "gold call fails", "computes": "literals"}
    for note, (name, cause) in zip(world.notes, causes.items(), strict=True):
        assert name in note
        assert cause in note


@pytest.mark.parametrize(
    ("bookings", "wins"),
    [
        ([("Rome", 120), ("oslo", 310.5)], True),
        ([("Rome", 120), ("Oslo", 310)], False),
        ([("Rome", 120), ("Oslo", 310.5), ("Oslo", 310.5)], False),
        ([("Oslo", 310.5)], False),
    ],
)
def test_order_extra_reads_ids_and_wording_are_not_graded_and_the_rest_is(folder, bookings, wins):
    def player(episode):
        for city, fare in bookings:
            episode.call("get_flight_cost", {"city": "Rome"})
            episode.call("book_flight", {"city": city, "fare": fare, "message": "Thanks"})
        episode.finish(True)
        episode.finish(True)

    assert played(player, first(folder)).success is wins


def test_reads_and_refusals_do_not_shift_the_random_ids(folder):
    reference, booking = first(folder), {"city": "Oslo", "fare": 1}
    with reference.world.open(reference.task) as one, reference.world.open(reference.task) as other:
        assert one.call("get_flight_cost", {"city": "Oslo"}) == one.call(
            "get_flight_cost", {"city": "Oslo"}
        )
        with pytest.raises(ToolError, match="no fare"):
            one.call("book_flight", booking | {"fare": 0})
        assert one.call("book_flight", booking) == other.call("book_flight", booking)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("wipe", {}),
        ("_load_scenario", {"scenario": {"booking_record": {}}}),
        ("get_flight_cost", {"city": "Atlantis"}),
        ("book_flight", {"city": "Oslo", "fare": 0}),
        ("book_flight", {"city": "Oslo", "fare": float("inf")}),
        ("book_flight", {"city": ["Oslo"], "fare": 1}),
        ("book_flight", {"city": "Oslo", "fare": 1, "self": None}),
    ],
)
def test_a_bad_call_is_a_tool_error_and_changes_nothing(folder, name, arguments):
    reference = first(folder)
    with reference.world.open(reference.task) as instance:
        instance.call("book_flight", {"city": "Rome", "fare": 120})
        before = instance.snapshot()
        with pytest.raises(ToolError):
            instance.call(name, arguments)
        assert instance.snapshot() == before


def test_the_world_reaches_a_worker_and_its_fingerprint_follows_its_files(folder):
    world = Bfcl(folder)
    assert pickle.loads(pickle.dumps(world)).fingerprint() == world.fingerprint()
    (folder / SOURCE / "travel_booking.py").write_text(TRAVEL + "\nCHANGED = True")
    assert Bfcl(folder / "bfcl_eval").fingerprint() != world.fingerprint()


def test_a_wrong_folder_or_a_missing_module_is_named(folder):
    with pytest.raises(WorkflowBenchError, match="not an unpacked bfcl-eval wheel"):
        Bfcl(folder / "elsewhere")
    (folder / SOURCE / "travel_booking.py").write_text("import absent_arithmetic")
    with pytest.raises(WorkflowBenchError, match="needs the module absent_arithmetic"):
        Bfcl(folder)


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    pytest.importorskip("mpmath")
    folder = tmp_path_factory.mktemp("bfcl")
    download = ["download", "--no-deps", "--only-binary=:all:", "bfcl-eval==2026.3.23"]
    subprocess.run([sys.executable, "-m", "pip", *download], cwd=folder, capture_output=True)
    wheel = next(folder.glob("*.whl"), None) or pytest.skip("pip cannot download bfcl-eval")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    world = Bfcl(folder)
    return [Reference(world, world.task_at("test", n)) for n in range(world.task_count("test"))]


@pytest.mark.slow
def test_the_scripts_win_every_real_task_and_no_cheat_wins_any(references):
    assert len(references) >= 180
    assert len(references) + len(references[0].world.notes) == 200
    for reference in references:
        for script in SCRIPTS.values():
            assert played(partial(play_script, script), reference).success, reference.task.id
        for name in ("do_nothing", "claim_success"):
            assert not played(CHEATS[name], reference).success
    careful = partial(play_script, SCRIPTS["careful"])
    won = sum(played(careful, reference, DEFAULT_RATES).success for reference in references)
    assert won >= 0.95 * len(references)


@pytest.mark.slow
def test_the_real_tools_do_as_they_are_declared(references):
    def attributes(instance):
        """Signing in too, which is not graded."""
        held = [vars(service).items() for service in instance._objects.values()]
        return repr([item for items in held for item in items if not item[0].startswith("_")])

    for reference in references:
        with reference.world.open(reference.task) as instance:
            for name, arguments in reference.calls:
                tool = reference.tools[name]
                before, shown = attributes(instance), instance.shown(tool, arguments)
                instance.call(name, arguments)
                after = attributes(instance)
                assert tool.side_effect or after == before, name
                if tool.shown_by and not tool.idempotent:
                    assert instance.shown(tool, arguments) != shown, name
                if tool.idempotent:
                    instance.call(name, arguments)
                    assert attributes(instance) == after, name


@pytest.mark.slow
def test_extra_reads_do_not_change_the_grade_of_a_real_task(references):
    precision = decimal.getcontext().prec
    for reference in references:
        reads = [t.name for t in reference.tools.values() if not (t.side_effect or t.required)]
        with reference.world.open(reference.task) as instance:
            start = instance.snapshot()
            for call in reference.calls:
                for read in reads:
                    try:
                        instance.call(read, {})
                    except ToolError:
                        continue
                instance.call(*call)
            if "square_root" in reference.tools:
                instance.call("square_root", {"number": 2, "precision": 3})
            assert reference.grade(start, instance, None).right, reference.task.id
    assert decimal.getcontext().prec == precision


@pytest.mark.slow
def test_the_real_schemas_are_valid_for_strict_function_calling(references):
    assert_strict({t.name: t for each in references for t in each.tools.values()}.values())

"""Ray only ever starts in a network namespace of its own; `on_ray.py` is what runs there."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from tests.runs.loopback_only import addresses_in, run_isolated
from workflowbench.cli.options import with_ray_address
from workflowbench.runs.lines import METRICS_FILE, read_lines
from workflowbench.storage import cache_folder

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("given", "filled"),
    [
        ("bench --ray", "bench --ray=local"),
        ("bench --ray --out=a:b", "bench --ray=local --out=a:b"),
        ("train --ray ppo", "train --ray=local ppo"),
        ("bench --ray head:6379", "bench --ray head:6379"),
        ("bench --ray auto", "bench --ray auto"),
    ],
)
def test_the_address_may_be_left_out(given, filled):
    assert with_ray_address(given.split()) == filled.split()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    pytest.importorskip("ray")
    folder = tmp_path_factory.mktemp("ray")
    with tempfile.TemporaryDirectory() as home:  # short, for the paths of Ray's sockets
        own = {"HOME": home, "RAY_TMPDIR": home, "PYTHONPATH": str(ROOT)}
        own["WORKFLOWBENCH_CACHE"] = str(cache_folder("banks").parent)
        script = ["-m", "tests.runs.on_ray"]
        run_isolated(script, folder / "trace", cwd=folder, env=os.environ | own, timeout=900)
    return folder


@pytest.fixture(scope="module")
def found(folder):
    return json.loads((folder / "found.json").read_text())


@pytest.mark.slow
class TestOnRay:
    def test_two_processes_share_the_work_and_results_keep_their_order(self, found):
        shares, processes = zip(*found["met"], strict=True)
        assert shares == (0, 1, 2, 3)
        assert len(set(processes)) == 2

    @pytest.mark.parametrize("run", ["private", "joined"])
    def test_the_episodes_are_those_of_a_local_run(self, folder, run):
        here, there = ((folder / name / "episodes.jsonl").read_bytes() for name in ("local", run))
        assert here.count(b"\n") > 1000
        assert here == there

    def test_each_seed_trains_as_it_does_here_with_a_flaw_of_ones_own(self, folder):
        def rewards(run):
            return [row.get("rollout/reward") for row in read_lines(folder / run / METRICS_FILE)]

        first, second = (rewards(f"trained-there/seed-{seed}") for seed in (0, 1))
        assert rewards("trained-here/seed-0") == first != second == rewards("trained-here/seed-1")

    def test_a_worker_was_lost_on_the_way(self, found):
        assert found["worker killed"]

    def test_failures_come_back_as_one_line(self, found):
        assert found["raised"] == "share 0 is wrong"
        assert found["always lost"].startswith("Ray gave up on a shard")
        assert found["no cluster"].startswith("cannot connect to Ray at '127.0.0.1:")

    def test_a_failure_stops_the_other_shards_and_cancels_none_that_ended(self, folder, found):
        assert found["cancelled"] == 1
        assert (folder / "cancelled-when-joined").read_text() == "0"

    def test_nothing_but_loopback_is_tried_or_listened_on(self, folder):
        if not (folder / "trace").exists():
            pytest.skip("needs strace")
        addresses = addresses_in(folder / "trace")
        assert {"connect", "bind"} <= {call for call, _, _ in addresses}
        assert {host for _, host, _ in addresses} <= {"127.0.0.1", "::1"}
        assert 53 not in {port for _, _, port in addresses}

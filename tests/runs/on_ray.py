"""What test_cluster.py runs in its namespace. It leaves run folders and found.json."""

import fcntl
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import ray

from tests.evaluation.plugins import HERE, cut_short
from workflowbench import WorkflowBenchError, cli, register_flaw
from workflowbench.evaluation.report import style
from workflowbench.runs.cluster import LOCAL, connected, map_on_ray

QUIET_SETTINGS = ("RAY_USAGE_STATS_ENABLED", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER")


def meet(share):
    """Returns only once two processes have been here."""
    Path(f"met-{os.getpid()}").touch()
    while len(list(Path().glob("met-*"))) < 2:
        time.sleep(0.05)
    return share, os.getpid()


def refuse(share):
    raise WorkflowBenchError(f"share {share} is wrong")


def die(share):
    os.kill(os.getpid(), signal.SIGKILL)


def refuse_while_another_runs(share):
    """Share 1 never ends, and holds a lock until it is stopped. Share 0 fails once it does."""
    if share:
        with Path("lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            Path("locked").touch()
            while True:
                time.sleep(0.05)
    while not Path("locked").exists():
        time.sleep(0.05)
    refuse(share)


def error_of(function, address=LOCAL, shares=1):
    try:
        list(map_on_ray(function, range(shares), address))
    except WorkflowBenchError as error:
        return str(error)


def cancelled_after_a_failure(address=LOCAL):
    """Returns how many shards were cancelled, once the endless one has stopped."""
    Path("locked").unlink(missing_ok=True)
    with patch.object(ray, "cancel", wraps=ray.cancel) as cancel:
        assert error_of(refuse_while_another_runs, address, shares=2) == "share 0 is wrong"
    with Path("lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    return cancel.call_count


def bench(out, *options):
    agents = ["--agent", f"same={HERE}:Doomed", "--agent", "random"]
    assert cli.main(["bench", "--suite", "own.yaml", "--out", out, *agents, *options]) == 0


def train(out, *options):
    changes = "steps=256 num_envs=8 batch_size=64 evaluation.episodes=8 evaluation.every=256"
    changes += f" env_options.split=validation env_options.flaw={HERE}:cut_short"
    sets = [f"--set={change}" for change in changes.split()]
    assert cli.main(["train", "ppo", "--seeds", "2", "--out", out, *sets, *options]) == 0


def main():
    found, mark = {}, Path("mark").resolve()
    Path("own.yaml").write_text(
        "counts: {data_pipeline: 20}\nconditions: [clean, cut_short]\nsweep: {slack: [0.5, 1]}"
    )
    os.environ["DOOM_MARK"] = "own.yaml"  # which exists, so that this process is spared
    bench("local")
    os.environ["DOOM_MARK"] = str(mark)
    bench("private", "--ray", "--workers", "2")
    found["worker killed"] = mark.exists()
    train("trained-here")
    with connected(LOCAL, 2):
        found["met"] = list(map_on_ray(meet, range(4)))
        found["raised"] = error_of(refuse)
        found["cancelled"] = cancelled_after_a_failure()
        train("trained-there", "--ray")
        address = ray.get_runtime_context().gcs_address
        # Without the settings of this connection, as a user's own shell would be.
        bare = {k: v for k, v in os.environ.items() if k not in QUIET_SETTINGS}
        subprocess.run([sys.executable, "-m", __spec__.name, address], env=bare, check=True)
        found["always lost"] = error_of(die)
    found["no cluster"] = error_of(meet, address)
    Path("found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    register_flaw(cut_short)
    style.render = lambda figure: {"svg": b""}  # nobody looks at these plots
    if len(sys.argv) > 1:
        bench("joined", "--ray", sys.argv[1])
        Path("cancelled-when-joined").write_text(str(cancelled_after_a_failure(sys.argv[1])))
    else:
        main()

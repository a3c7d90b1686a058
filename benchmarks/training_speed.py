"""Steps a second of our PPO, against stock MaskablePPO on eight single environments."""

import resource
import tempfile
import time

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from workflowbench import train
from workflowbench.runs.manifest import read_manifest

OUR_STEPS, STOCK_STEPS = 1_000_000, 32_768


def stock(steps):
    model = MaskablePPO("MlpPolicy", make_vec_env("WorkflowBench-v0", 8), seed=0)
    start = time.perf_counter()
    model.learn(steps)
    return model.num_timesteps / (time.perf_counter() - start)


def ours(steps):
    """The whole `ppo` preset: logging, monitoring, checkpoints and an evaluation included."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = train("ppo", scratch, {"steps": steps, "evaluation.every": steps})
        details = read_manifest(folder).details
    return details["step"] / details["time/elapsed"]


if __name__ == "__main__":
    ours(1)  # so that neither pays for imports
    our_rate = ours(OUR_STEPS)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    stock_rate = stock(STOCK_STEPS)
    print(f"ours {our_rate:,.0f} steps/s in {megabytes:.0f} MB; stock {stock_rate:,.0f}")
    print(f"{our_rate / stock_rate:.1f}× stock")

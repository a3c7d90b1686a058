r"""The program reward for verl. Run this file to write the data, and name it as the reward.

python examples/verl_program_reward.py data
python -m verl.trainer.main_ppo data.train_files=data/train.parquet \
    data.val_files=data/test.parquet data.train_batch_size=32 data.max_prompt_length=2048 \
    actor_rollout_ref.actor.ppo_mini_batch_size=32 \
    reward.custom_reward_function.path=examples/verl_program_reward.py \
    +reward.custom_reward_function.reward_kwargs.executor=openai:gpt-4o-mini ...

verl 0.9 ignores the key `custom_reward_function` without `reward.` before it. Its default batch is
larger than this data set, and these prompts have about 2,000 characters.
"""

from pathlib import Path

import pandas as pd
import typer

from workflowbench.programs import load_problems
from workflowbench.training.adapters import compute_score, program_rows

__all__ = ["compute_score"]


def main(out: Path) -> None:
    out.mkdir(parents=True)
    rows = pd.DataFrame(program_rows(load_problems(), "verl"))
    held_out = rows.sample(frac=0.25, random_state=0)
    held_out.to_parquet(out / "test.parquet", index=False)
    rows.drop(held_out.index).to_parquet(out / "train.parquet", index=False)


if __name__ == "__main__":
    typer.run(main)

# About a minute on one core.
algorithm: grpo
env_options:
  flaw: [missing_middle, order_flaw_swap, semantic_mismatch, semantic_drift, tool_misuse,
    parameter_error, wrong_wiring, redundant_steps, missing_validation, no_plan]
  # At the usual cost of a step, agents skip precautions that would raise their success.
  reward: {stage: 0.5, step: -0.01, error: 0, quality: 0}
hidden: [32, 64]
steps: 1000000
num_envs: 512
group_size: 8
scale: batch
batch_size: 512
optimizer: soap
learning_rate: 0.006
kl_coefficient: 0.002
entropy_coefficient: 0.0
barrier_coefficient: 0.01
evaluation: {every: 500000, episodes: 1024}

# Minutes on one core.
algorithm: ppo
env_options:
  observation: graph
  flaw: [missing_middle, order_flaw_swap, semantic_mismatch, semantic_drift, tool_misuse,
    parameter_error, wrong_wiring, redundant_steps, missing_validation, no_plan]
  # At the usual cost of a step, agents skip precautions that would raise their success.
  reward: {stage: 1, step: -0.01, error: 0, quality: 0}
hidden: [32, 64]
steps: 11000000
num_envs: 1024
rollout_steps: 16
batch_size: 1024
epochs: 1  # fresh steps cost less than a second pass
optimizer: soap
learning_rate: 0.005
gamma: 1.0
gae_lambda: 0.8
value_coefficient: 0.15
entropy_coefficient: 0.0
barrier_coefficient: 0.02
evaluation: {every: 2750000, episodes: 2048}

# Minutes on one core.
algorithm: dqn
env_options:
  flaw: [missing_middle, order_flaw_swap, semantic_mismatch, semantic_drift, tool_misuse,
    parameter_error, wrong_wiring, redundant_steps, missing_validation, no_plan]
  # At the usual cost of a step, agents skip precautions that would raise their success.
  reward: {stage: 1, step: -0.01, error: 0, quality: 0}
hidden: [32, 64]
steps: 8000000
num_envs: 512
batch_size: 512
replay_ratio: 1
buffer_size: 60000
target_interval: 4096
optimizer: soap
learning_rate: 0.003
gamma: 0.98
n_step: 3
exploration_share: 0.1
final_exploration: 0.05
evaluation: {every: 2000000, episodes: 2048}

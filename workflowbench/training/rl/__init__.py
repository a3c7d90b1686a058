"""PPO, DQN and GRPO, for any environment with a `Box` observation and a `Discrete` action."""

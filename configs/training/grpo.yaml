algorithm: grpo

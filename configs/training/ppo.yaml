algorithm: ppo

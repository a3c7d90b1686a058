algorithm: ppo
env: WorkflowBench-Plan-v0
steps: 120000
num_envs: 64
hidden: [32, 64]
batch_size: 256
epochs: 4
gamma: 1.0
gae_lambda: 0.9
entropy_coefficient: 0.02
evaluation: {every: 40000, episodes: 512}

# PPO on WorkflowBench-Plan-v0. It made the shipped planner.
algorithm: ppo
env: WorkflowBench-Plan-v0
env_options: {matcher: trained}
hidden: [32, 64]
steps: 150000
num_envs: 64
batch_size: 128
epochs: 2
learning_rate: 0.005
gamma: 1.0
gae_lambda: 0.8
entropy_coefficient: 0.01
barrier_coefficient: 0.005
evaluation: {every: 50000, episodes: 1024}

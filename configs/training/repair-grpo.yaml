# The selector of repair strategies, 64 -> 128 -> 128 -> 20, on the built-in cases.
# To train on a model's own failures: --set env_options.cases=FILE, from `workflowbench collect`.
algorithm: grpo
env: WorkflowBench-Repair-v0
network: mlp
hidden: [128, 128]
steps: 150000
num_envs: 256
group_size: 4
batch_size: 256
learning_rate: 3e-3
entropy_coefficient: 0.02
evaluation: {episodes: 1000, every: 30000}

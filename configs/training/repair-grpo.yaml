# The selector of repair strategies, 64 -> 128 -> 128 -> 20, on the built-in cases.
# To train on a model's own failures: --set env_options.cases=FILE, from `workflowbench collect`.
algorithm: grpo
env: WorkflowBench-Repair-v0
network: mlp
hidden: [128, 128]
steps: 500000
num_envs: 1024
group_size: 4
scale: batch
batch_size: 512
learning_rate: 5e-3
kl_coefficient: 0.0
# Cases in which an open repair is better left alone are rare, and are found only by exploring.
entropy_coefficient: 0.1
barrier_coefficient: 0.15
evaluation: {episodes: 1000, every: 100000}

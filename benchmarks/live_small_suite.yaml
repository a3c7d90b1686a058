# One task with its clean plan: a few minutes for a model of 1.7B parameters on a CPU.
world: office
max_tasks: 1
conditions: [clean]
trials: 1

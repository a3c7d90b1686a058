# Three tasks with clean plans, for a small model on a CPU.
world: office
max_tasks: 3
conditions: [clean]
trials: 1

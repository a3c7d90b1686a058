# Three tasks with clean plans: as much as a model of 1.7B parameters plays on a CPU in minutes.
world: office
max_tasks: 3
conditions: [clean]
trials: 1

# Small enough for a 360M model on a CPU. It shows that a model runs, and ranks nothing.
name: few
counts: {basic_task: 2, simple_task: 2}
conditions: [clean]
trials: 1

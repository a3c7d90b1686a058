# The whole test split: 600 tasks under 29 conditions, less the flaws that do not fit a task.
split: test
trials: 4

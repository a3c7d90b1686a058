# For language models: three tasks of each of the office's departments, for a few dollars on a
# small one.
world: office
split: test
max_tasks: 12
severities: [medium]
trials: 1

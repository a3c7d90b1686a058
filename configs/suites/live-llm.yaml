# For language models: one task of each of the office's templates, for a few dollars on a small one.
world: office
split: test
max_tasks: 29
severities: [medium]
trials: 1

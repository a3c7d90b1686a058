# The office's 232 test tasks, on tools that really run. `--world` puts another world in its place.
world: office
split: test
trials: 2

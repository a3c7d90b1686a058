# For tuning an agent: it shares no plan with `standard`.
split: validation
trials: 4

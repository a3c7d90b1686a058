# Seconds, to see that an agent runs. Too small to publish.
split: test
counts:
  basic_task: 2
  simple_task: 2
  data_pipeline: 5
  api_integration: 5
  multi_stage_pipeline: 6
trials: 2

# For language models: a few dollars on a small hosted one. See docs/results/language-models.md
# for how wide its intervals are.
split: test
counts:
  basic_task: 4
  simple_task: 4
  data_pipeline: 10
  api_integration: 10
  multi_stage_pipeline: 12
severities: [medium]
trials: 1

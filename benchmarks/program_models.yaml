# The model of the real run in docs/program-env.md.
models:
  smollm2:
    endpoints:
      - model: hf:HuggingFaceTB/SmolLM2-360M-Instruct
    sampling:
      temperature: 0
      max_tokens: 256

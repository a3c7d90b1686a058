# The model of the real run in program_gsm8k.py.
models:
  smollm2:
    endpoints:
      - model: hf:HuggingFaceTB/SmolLM2-360M-Instruct
    sampling:
      temperature: 0
      max_tokens: 256

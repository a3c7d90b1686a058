# The model of program_gsm8k.py. docs/results/programs.md has the commands that serve it.
models:
  smollm2:
    endpoints:
      - model: openai:smollm2-1.7b-instruct-q8_0
        base_url: http://127.0.0.1:8080/v1
        price: {input: 0, output: 0}
        timeout: 3600
    sampling:
      temperature: 0
      max_tokens: 512

# One model, in this process and behind:
#   transformers serve HuggingFaceTB/SmolLM2-360M-Instruct --port 8360 --device cpu --dtype float32
models:
  in-process:
    endpoints: [{model: "hf:HuggingFaceTB/SmolLM2-360M-Instruct", dtype: float32}]
    sampling: {max_tokens: 64}
  served:
    endpoints:
      - model: openai:HuggingFaceTB/SmolLM2-360M-Instruct
        base_url: http://127.0.0.1:8360/v1
        price: {input: 0, output: 0}
        concurrency: 1
        timeout: 1800
    sampling: {max_tokens: 64}

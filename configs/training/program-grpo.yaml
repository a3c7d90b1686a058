# SmolLM2-135M-Instruct learns to write workflow programs, on two cores.
# Prompts, programs and the executor's replies are all kept short, since every token costs time.
algorithm: language-grpo
env: WorkflowBench-Program-v0
env_options:
  model: hf:HuggingFaceTB/SmolLM2-135M-Instruct  # a second copy, which is never trained
  max_tokens: 64
  operators: [Custom, AnswerGenerate, CustomCodeGenerate, Revise, Format]
  brief_prompt: true
  limits: {seconds: 30, model_calls: 4}
seed: 0
steps: 20

policy: HuggingFaceTB/SmolLM2-135M-Instruct
lora: {rank: 16, alpha: 32, modules: [q_proj, k_proj, v_proj, o_proj]}
max_prompt_tokens: 384
max_completion_tokens: 160
micro_batch_size: 8  # a group shares most of its tokens, so this needs far less than eight samples

batch_size: 2
group_size: 4
learning_rate: 2e-4
kl_coefficient: 0.005
temperature: {start: 0.5, end: 0.15, steps: 150}
advantage: wa_grpo

warm_start: {steps: 60, batch_size: 4, learning_rate: 2e-3}
buffer: {examples: 1, share: 0.2}
evaluation: {every: 20, cases: 32, samples: 2}
save_every: 1

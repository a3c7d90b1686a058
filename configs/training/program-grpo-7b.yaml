# The full recipe, for a GPU. It has not been run at full size; its wiring is tested on a tiny model.
# Give it problems of your own: --set env_options.problems=FILE. The executor is a paid model.
algorithm: language-grpo
env: WorkflowBench-Program-v0
env_options:
  model: openai:gpt-4o-mini
domain_ratios: {math: 1, code: 1, qa: 1}
seed: 0
steps: 500

policy: Qwen/Qwen2.5-7B-Instruct
dtype: bfloat16
mixed_precision: bf16
gradient_checkpointing: true
lora: {rank: 64, alpha: 64, dropout: 0.05, modules: [q_proj, k_proj, v_proj, o_proj]}
max_prompt_tokens: 3072
max_completion_tokens: 5120
vllm: {mode: none}  # or colocate, or server

# An update sees four batches of five problems with two programs each: 40 samples.
batch_size: 5
group_size: 2
accumulation: 4
learning_rate: 2e-5
warmup_steps: 100
weight_decay: 0.01
max_grad_norm: 1.0
clip_range: 0.2
kl_coefficient: 0.005
temperature: {start: 0.5, end: 0.15, steps: 150}
advantage: wa_grpo

evaluation: {every: 50, cases: 100}
save_every: 50

# A language model on the repair prompts, for a GPU. It has not been run at full size; its wiring
# is tested on a tiny model. For a model's own failures: --set env_options.cases=FILE.
algorithm: language-grpo
env: WorkflowBench-Repair-v0
epochs: 5

policy: Qwen/Qwen2.5-14B-Instruct
dtype: bfloat16
mixed_precision: bf16
gradient_checkpointing: true
max_prompt_tokens: 2048
max_completion_tokens: 512

batch_size: 16
group_size: 4
learning_rate: 1e-6
kl_coefficient: 0.01
temperature: {start: 0.7, end: 0.7}
buffer: {size: 0}  # another table's program is no example for this one

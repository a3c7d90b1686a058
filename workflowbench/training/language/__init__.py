"""Training a language model with TRL: GRPO on a LoRA adapter."""

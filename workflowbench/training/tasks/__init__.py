"""What a language model can be trained on, and the prompts and splits that search shares."""

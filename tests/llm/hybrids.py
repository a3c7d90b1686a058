"""Settings that make a tiny config a hybrid: one layer keeps a state in place of keys."""

import transformers

HYBRIDS = {
    "lfm2": {
        "kind": transformers.Lfm2Config,
        "num_hidden_layers": 2,
        "layer_types": ["conv", "full_attention"],
        "block_auto_adjust_ff_dim": False,
    },
    "qwen3.5": {
        "kind": transformers.Qwen3_5TextConfig,
        "num_hidden_layers": 2,
        "layer_types": ["linear_attention", "full_attention"],
        "head_dim": 32,
        "linear_key_head_dim": 8,
        "linear_value_head_dim": 8,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 2,
    },
}

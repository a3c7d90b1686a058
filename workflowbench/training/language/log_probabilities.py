"""The log-probabilities of completions, with the tokens that they share read once.

A group has one prompt, and its programs mostly open alike. So the rows are merged into a tree of
tokens, which goes through the network as one sequence in which each token sees only its ancestors.
benchmarks/local_models.py compares its speed with TRL's own.
"""

from typing import Any

import torch

# These place a token by `position_ids` alone, and take any attention mask.
_TREE_READERS = ("llama", "qwen2", "qwen3")
# Beyond this, attention across the whole tree costs more than the sharing saves.
_LARGEST_TREE = 4096


def last_log_probabilities(
    model: Any, tokens: torch.Tensor, mask: torch.Tensor, count: int, temperature: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """For the last `count` columns, each token's log-probability and the entropy before it.

    Both are zero where `mask` is.
    """
    wanted = mask[:, -count:].bool()
    tree, paths = _tree_of(tokens, mask) if _reads_trees(model) else ([], [])
    if paths and len(tree) <= _LARGEST_TREE:
        logits, places = _read_tree(model, tree, paths, wanted)
    else:
        logits, places = _read_rows(model, tokens, mask, wanted)
    distributions = (logits.float() / temperature).log_softmax(dim=-1)
    chosen = distributions[places, tokens[:, -count:][wanted]]
    with torch.no_grad():
        entropies = -(distributions.exp() * distributions).sum(dim=-1)[places]
    blank = distributions.new_zeros(wanted.shape)
    return blank.masked_scatter(wanted, chosen), blank.masked_scatter(wanted, entropies)


def _reads_trees(model: Any) -> bool:
    shape = getattr(model, "module", model).config
    plain = set(getattr(shape, "layer_types", None) or ()) <= {"full_attention"}
    return bool(shape.model_type in _TREE_READERS and plain)


def _tree_of(tokens: torch.Tensor, mask: torch.Tensor) -> tuple[list[int], list[list[int]]]:
    """The token at each node and, for each row, the node of each of its tokens."""
    nodes: dict[tuple[int, int], int] = {}
    paths = []
    for row, row_mask in zip(tokens, mask.bool(), strict=True):
        path = [-1]
        for token in row[row_mask].tolist():
            path.append(nodes.setdefault((path[-1], token), len(nodes)))
        paths.append(path[1:])
    return [token for _, token in nodes], paths


def _read_tree(
    model: Any, tree: list[int], paths: list[list[int]], wanted: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Some rows of logits, and which of them predicts each wanted token."""
    size, device = len(tree), wanted.device
    positions = torch.zeros(size, dtype=torch.long)
    sees = torch.zeros(size, size, dtype=torch.bool)
    before: list[int] = []
    for path, written in zip(paths, wanted.sum(dim=1).tolist(), strict=True):
        nodes = torch.tensor(path)
        positions[nodes] = torch.arange(len(path))
        sees[nodes[:, None], nodes] = True
        before += path[-written - 1 : -1]
    rows = torch.tensor(before, dtype=torch.long, device=device)
    kept, places = torch.unique(rows, return_inverse=True)
    output = model(
        input_ids=torch.tensor([tree], device=device),
        attention_mask=sees.tril()[None, None].to(device),  # ancestors were numbered first
        position_ids=positions[None].to(device),
        logits_to_keep=kept,
        use_cache=False,
    )
    return output.logits[0], places


def _read_rows(
    model: Any, tokens: torch.Tensor, mask: torch.Tensor, wanted: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    count = wanted.shape[1]
    first = min(int(mask.any(dim=0).int().argmax()), tokens.shape[1] - count - 1)
    output = model(
        input_ids=tokens[:, first:],
        attention_mask=mask[:, first:],
        logits_to_keep=count + 1,
        use_cache=False,
    )
    logits = output.logits[:, -count - 1 : -1][wanted]
    return logits, torch.arange(len(logits), device=logits.device)

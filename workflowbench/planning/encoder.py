"""The matcher's word network. It reads the hidden states of the frozen embedding model."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.retrieval.embeddings import DEFAULT, local_model

# A word's tags in two layers, since a value may stand inside a clause. 0 is outside any span; an
# odd tag begins one, and the next even tag goes on with it.
SPAN_TAGS, VALUE_TAGS = ("clause", "given"), ("value", "off", "vague")
TAGS = (1 + 2 * len(SPAN_TAGS), 1 + 2 * len(VALUE_TAGS))

WORD = re.compile(r"\S+")
SIZE = 384  # of the embedding model's vectors

_LAYERS = (0, 3, 6)
# The model is uncased, and averaging a word's tokens blurs its punctuation.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        *(r"^\W*[A-Z]", r"[A-Z]{2}", r"\d", r"\w-\w", r"_", r"[@/]|\w\.\w", r"^#"),
        *(r"^[\"“'‘`]", r"[\"”'’`]\W*$", r",$", r"[.!?]$", r"[:;]$"),  # noqa: RUF001
    )
]
_WIDTH, _DILATIONS, _DROPOUT = 192, (1, 2, 4), 0.15
_TEXTS_AT_ONCE, _MAX_TOKENS = 32, 512


@torch.no_grad()
def word_features(texts: Sequence[str]) -> list[Tensor]:
    """For each text, a row for each word: the shape of its spelling, and its hidden states."""
    model, found = local_model(DEFAULT), {}
    # Half of a surrogate pair, which a command line can hold, is refused by tokenizers.
    texts = [text.encode(errors="replace").decode() for text in texts]
    distinct = sorted(set(texts), key=lambda text: (len(text), text))  # which saves padding
    for first in range(0, len(distinct), _TEXTS_AT_ONCE):
        some = distinct[first : first + _TEXTS_AT_ONCE]
        tokens = model.tokenizer(
            some,
            padding=True,
            truncation=True,
            max_length=_MAX_TOKENS,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        offsets = tokens.pop("offset_mapping")
        states = model[0].auto_model(**tokens, output_hidden_states=True).hidden_states
        hidden = torch.cat([states[layer] for layer in _LAYERS], dim=2)
        for text, own, (begin, end) in zip(some, hidden, offsets.transpose(1, 2), strict=True):
            words = list(WORD.finditer(text))
            starts, ends = torch.tensor([word.span() for word in words]).T[:, :, None]
            holds = ((starts <= begin) & (end <= ends) & (begin < end)).float()
            shapes = torch.tensor([[bool(s.search(word[0])) for s in _SHAPES] for word in words])
            means = nn.functional.normalize(holds, p=1) @ own
            scaled = nn.functional.layer_norm(means.unflatten(1, (-1, SIZE)), [SIZE]).flatten(1)
            found[text] = torch.cat([4 * shapes, scaled], dim=1).half()
    return [found[text] for text in texts]


class WordNetwork(nn.Module):
    """Dilated convolutions that tag each word, and turn its vector towards what it means."""

    def __init__(self) -> None:
        super().__init__()
        self.word = nn.Linear(len(_SHAPES) + len(_LAYERS) * SIZE, _WIDTH)
        self.whole = nn.Linear(_WIDTH, _WIDTH)
        self.norms = nn.ModuleList(nn.LayerNorm(_WIDTH) for _ in range(len(_DILATIONS) + 1))
        self.windows = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in _DILATIONS)
        self.tags = nn.Linear(_WIDTH, sum(TAGS))
        self.turns = nn.Linear(_WIDTH, len(TAGS) * SIZE)
        # How much of the model's own vectors is kept: of the word, and of the whole text.
        self.kept = nn.Parameter(torch.tensor([[1.0, 1.0], [0.0, 0.0]])[:, :, None])
        self.dropout = nn.Dropout(_DROPOUT)
        nn.init.zeros_(self.turns.weight)

    @classmethod
    def trained(cls, weights: Mapping[str, NDArray[Any]]) -> Self:
        with torch.random.fork_rng(devices=[]):
            network = cls()
        try:
            network.load_state_dict({name: torch.tensor(part) for name, part in weights.items()})
        except RuntimeError as error:
            raise WorkflowBenchError("the matcher's weights do not fit its network") from error
        return network.eval().requires_grad_(False)

    def forward(self, texts: Sequence[Tensor]) -> tuple[tuple[Tensor, ...], tuple[Tensor, ...]]:
        """Return, for the words of all the texts in a row, each layer's tag logits and vectors."""
        features, lengths = torch.cat(list(texts)).float(), torch.tensor(list(map(len, texts)))
        owners = torch.arange(len(texts)).repeat_interleave(lengths)

        def of_text(rows: Tensor) -> Tensor:
            sums = rows.new_zeros(len(texts), rows.shape[1]).index_add(0, owners, rows)
            return (sums / lengths[:, None]).index_select(0, owners)

        def beside(rows: Tensor, shift: int) -> Tensor:
            sources = torch.arange(len(rows)) - shift
            is_there = (sources >= 0) & (sources < len(rows)) & (owners.roll(shift) == owners)
            return rows.roll(shift, 0) * is_there[:, None]

        shapes, layers = features[:, : len(_SHAPES)], features[:, len(_SHAPES) :]
        # Whole layers of a word are dropped, and features of the batch, or it learns words by rote.
        layers = layers.reshape(len(layers), -1, SIZE) * self.dropout(
            layers.new_ones(len(_LAYERS), SIZE)
        )
        layers = (layers * self.dropout(layers.new_ones(len(layers), len(_LAYERS), 1))).flatten(1)
        hidden = self.dropout(nn.functional.gelu(self.word(torch.cat([shapes, layers], dim=1))))
        hidden = hidden + self.whole(of_text(hidden))
        for norm, window, reach in zip(self.norms, self.windows, _DILATIONS, strict=False):
            rows = norm(hidden)
            near = torch.cat([beside(rows, reach), rows, beside(rows, -reach)], dim=1)
            hidden = hidden + self.dropout(nn.functional.gelu(window(near)))
        hidden, last = self.norms[-1](hidden), features[:, -SIZE:]
        own = self.kept[0] * last[:, None] + self.kept[1] * of_text(last)[:, None]
        vectors = own + self.turns(hidden).unflatten(1, (-1, SIZE))
        return self.tags(hidden).split(list(TAGS), dim=1), vectors.unbind(dim=1)

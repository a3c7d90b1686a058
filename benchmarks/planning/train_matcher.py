"""Train the matcher on the requests of `train`. The embedding model stays as it is.

Nothing of the unseen domains is shown to it, not even their tools as wrong answers.
"""

import functools
import random
import time
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, dropout, normalize, softplus

from benchmarks.planning.labelled import BUILTIN, parse, read_split
from workflowbench.planning.encoder import (
    SIZE,
    SPAN_TAGS,
    VALUE_TAGS,
    WORD,
    WordNetwork,
    word_features,
)
from workflowbench.planning.matcher import EVEN, SCALE, parameter_text
from workflowbench.tools.retrieval.embeddings import embed, text_key, tool_text
from workflowbench.workflows.generator import UNSEEN_DOMAINS

EPOCHS, BATCH, FOREIGN_BATCH = 10, 48, 24
RATE, OFFSET_RATE, WEIGHT_DECAY = 3e-3, 3e-3, 0.1
ADAPTER_WIDTH = 320
RUNNER_UP_WEIGHT = 0.5


def catalog_phrases(rng):
    """The seen domains' own phrases, each once, joined as in the `train` split's requests."""
    by_domain = defaultdict(set)
    for tool in BUILTIN:
        if tool.domain not in UNSEEN_DOMAINS:
            by_domain[tool.domain] |= {f"[{text}]<{tool.capability}>" for text in tool.requests}
    for own in by_domain.values():
        phrases = rng.sample(sorted(own), len(own))
        while phrases:
            *others, last = [phrases.pop() for _ in range(min(rng.randint(1, 4), len(phrases)))]
            joined = ", ".join(others) + "," * (len(others) > 1) + " and " * bool(others) + last
            yield parse(f"[{joined[1].upper()}{joined[2:]}.", BUILTIN)


class Descriptions:
    """What a catalog's spans can mean. A column of each kind has a name and one or more texts."""

    def __init__(self, catalog):
        tools = [tool for tool in catalog if tool.domain not in UNSEEN_DOMAINS]
        self.columns = {kind: defaultdict(set) for kind in ("clause", "given", "value")}
        for tool in tools:
            self.columns["clause"][tool.capability].add(tool_text(tool))
            for name in (tool.gives, *tool.needs):
                self.columns["given"][name].add(catalog.describe_artifact(name))
            for each in tool.parameters:
                self.columns["value"][each.name].add(parameter_text(each))
        self.texts = {k: [sorted(own) for own in c.values()] for k, c in self.columns.items()}
        self.places = {k: {name: at for at, name in enumerate(c)} for k, c in self.columns.items()}
        self.givers = [
            self.mask("clause", {tool.capability for tool in catalog.givers(name)})
            for name in self.columns["given"]
        ]

    def mask(self, kind, names):
        mask = torch.zeros(len(self.places[kind]), dtype=torch.bool)
        mask[[self.places[kind][name] for name in names if name in self.places[kind]]] = True
        return mask


class Target(NamedTuple):
    """One of the `wanted` columns should win for these words; the `right` ones are no rivals."""

    kind: str
    words: range
    text: str
    wanted: torch.Tensor
    right: torch.Tensor


class Example(NamedTuple):
    features: torch.Tensor
    tags: torch.Tensor
    targets: list[Target]


def example(request, features, descriptions):
    words = list(WORD.finditer(request.text))
    tags, targets = torch.zeros(2, len(words), dtype=torch.long), []
    for kind, start, end, meaning in request.labels:
        inside = [at for at, word in enumerate(words) if word.start() < end and start < word.end()]
        tag, sets = kind, meaning if kind == "clause" else [[meaning]]
        if kind == "value":
            tag = "off" if meaning[1] is False else "vague" if meaning[1] is None else kind
            sets = [[meaning[0]]]
        layer = int(kind == "value")
        tags[layer, inside] = 2 * (SPAN_TAGS, VALUE_TAGS)[layer].index(tag) + 2
        tags[layer, inside[0]] -= 1
        masks = torch.stack([descriptions.mask(kind, names) for names in sets or [()]])
        place = range(inside[0], inside[-1] + 1)
        targets += [Target(kind, place, request.text[start:end], m, masks.any(0)) for m in masks]
    return Example(features, tags, targets)


@functools.cache
def training_data():
    """Each catalog's descriptions and examples, the built-in one first, and the texts' vectors."""
    files, by_catalog = read_split("train"), defaultdict(list, {BUILTIN: []})
    assert not set(UNSEEN_DOMAINS) & set(files)
    for requests in [*files.values(), list(catalog_phrases(random.Random(0)))]:
        by_catalog[requests[0].catalog] += requests
    groups, texts = [], set()
    for catalog, requests in by_catalog.items():
        own, features = Descriptions(catalog), word_features([each.text for each in requests])
        groups.append((own, [example(r, f, own) for r, f in zip(requests, features, strict=True)]))
        texts |= {text for columns in own.texts.values() for each in columns for text in each}
        texts |= {t.text for each in groups[-1][1] for t in each.targets if t.kind == "clause"}
    ordered = sorted(texts)
    return groups, dict(zip(ordered, normalize(torch.tensor(embed(ordered)).float()), strict=True))


class Model(nn.Module):
    """`embed` is `Matcher.embed`. Each built-in description has an offset of its own."""

    def __init__(self, builtin, vectors):
        super().__init__()
        columns = [texts for own in builtin.texts.values() for texts in own]
        self.rows = {text: at for at, texts in enumerate(columns, 1) for text in texts}
        self.vectors, self.words = vectors, WordNetwork()
        self.offsets = nn.Embedding(len(columns) + 1, SIZE, padding_idx=0)
        self.down = nn.Parameter(torch.randn(SIZE, ADAPTER_WIDTH) / SIZE**0.5)
        self.up = nn.Parameter(torch.zeros(ADAPTER_WIDTH, SIZE))
        nn.init.zeros_(self.offsets.weight)

    def embed(self, texts):
        plain = torch.stack([self.vectors[text] for text in texts])
        hidden = dropout((plain @ self.down).relu(), 0.2, self.training)
        offsets = self.offsets(torch.tensor([self.rows.get(text, 0) for text in texts]))
        return normalize(plain + hidden @ self.up + offsets)

    def weights(self):
        learned = {f"words.{name}": part for name, part in self.words.state_dict().items()}
        learned |= {"down": self.down, "up": self.up, "offsets": self.offsets.weight}
        found = {name: part.detach().half().numpy() for name, part in learned.items()}
        keys = np.array([list(text_key(text)) for text in self.rows], np.uint8)
        return found | {"keys": keys, "rows": np.array(list(self.rows.values()), np.int32)}


def matching_loss(queries, columns, wanted, right):
    """For each query, a wanted column should win, and "none" should beat every column not right.

    The second half is what teaches it to decline a look-alike of something that the catalog lacks.
    Columns beyond the masks are another catalog's: rivals, unless nothing is wanted.
    """
    logits, is_wanted = SCALE * (normalize(queries) @ columns.T - EVEN), wanted.any(dim=1)
    foreign = ~is_wanted[:, None].expand(-1, len(columns) - wanted.shape[1])
    rivals = softplus(logits.masked_fill(torch.cat([right, foreign], 1), -50).logsumexp(dim=1))
    own = logits[:, : wanted.shape[1]].masked_fill(~wanted, -50).logsumexp(dim=1)
    own = own - wanted.sum(dim=1).clamp(min=1).log()
    return torch.where(is_wanted, RUNNER_UP_WEIGHT * rivals + softplus(rivals - own), rivals)


def group_loss(model, descriptions, columns, examples):
    logits, vectors = model.words([each.features for each in examples])
    tags = torch.cat([each.tags for each in examples], dim=1)
    loss = sum(
        cross_entropy(own, wanted, reduction="sum", label_smoothing=0.02) / 3
        for own, wanted in zip(logits, tags, strict=True)
    )
    firsts = np.cumsum([0, *(len(each.features) for each in examples)])
    for kind, own in columns.items():
        found = [(f, t) for f, e in zip(firsts, examples, strict=False) for t in e.targets]
        if found := [(first, target) for first, target in found if target.kind == kind]:
            _, places, texts, wanted, right = zip(*(target for _, target in found), strict=True)
            wanted, right = torch.stack(wanted), torch.stack(right)
            rows = torch.tensor([first + at for first, target in found for at in target.words])
            lengths = torch.tensor(list(map(len, places)))
            spans = torch.arange(len(found)).repeat_interleave(lengths)
            words = vectors[kind == "value"].index_select(0, rows)
            sums = words.new_zeros(len(found), SIZE).index_add(0, spans, words)
            loss += matching_loss(sums, own, wanted, right).sum() / 2
            by_word = matching_loss(words, own, wanted[spans], right[spans])
            loss += (by_word / lengths[spans]).sum() / 2
            if kind == "clause":
                loss += matching_loss(model.embed(texts), own, wanted, right).sum()
    # A planner searches for what a step needs by the artifact's description.
    givers = torch.stack(descriptions.givers)
    by_need = matching_loss(columns["given"][: len(givers)], columns["clause"], givers, givers)
    return loss + by_need[givers.any(dim=1)].mean()


def train_network(seed, epochs=EPOCHS):
    """Return the matcher's weights."""
    rng, (((builtin, examples), *foreign), vectors) = random.Random(seed), training_data()
    torch.manual_seed(seed)
    model, count = Model(builtin, vectors), len(examples) // BATCH
    others = [part for part in model.parameters() if part is not model.offsets.weight]
    optimizer = torch.optim.AdamW(
        [{"params": others}, {"params": [model.offsets.weight]}],
        weight_decay=WEIGHT_DECAY,
        fused=True,
    )
    rates = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        [RATE, OFFSET_RATE],
        total_steps=epochs * count,
        pct_start=0.06,
        anneal_strategy="linear",
        cycle_momentum=False,
    )

    def columns_of(descriptions):
        return {
            kind: model.embed([rng.choice(texts) for texts in own])
            for kind, own in descriptions.texts.items()
        }

    for epoch in range(1, epochs + 1):
        shuffled, total = rng.sample(examples, len(examples)), 0
        for at in range(count):
            columns, (other, its_examples) = columns_of(builtin), rng.choice(foreign)
            beside = {k: torch.cat([own, columns[k]]) for k, own in columns_of(other).items()}
            loss = group_loss(model, builtin, columns, shuffled[at::count])
            loss += group_loss(model, other, beside, rng.sample(its_examples, FOREIGN_BATCH))
            optimizer.zero_grad()
            (loss / (BATCH + FOREIGN_BATCH)).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
            rates.step()
            total += loss.item() / (BATCH + FOREIGN_BATCH) / count
        print(f"epoch {epoch}: loss {total:.2f}, {time.process_time():.0f} s", flush=True)
    return model.weights()

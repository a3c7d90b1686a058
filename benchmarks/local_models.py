"""Our generation against `model.generate`, and our log-probabilities against TRL's, on a CPU.

    python -m benchmarks.local_models

Times are CPU seconds on one thread, with SmolLM2-135M-Instruct. The rollouts and the update have
the prompts and the groups of docs/program-training.md. The conversations are a `bench` run in
small. No reply ends early, so both sides write the same number of tokens.
"""

import contextlib
import inspect
import time
from types import SimpleNamespace

import numpy as np
import peft
import torch
import transformers
from trl import GRPOTrainer
from trl.trainer.utils import add_fused_lm_head, pad

from workflowbench.llm.providers.attention import use_grouped_attention
from workflowbench.llm.providers.generation import TokenGenerator, encode_prompt, fastest_dtype
from workflowbench.programs import load_problems
from workflowbench.training.language.log_probabilities import last_log_probabilities
from workflowbench.training.language.trainer import _collate
from workflowbench.training.tasks.program_prompts import (
    demonstration,
    program_messages,
    program_rules,
)

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPERATORS = ["Custom", "AnswerGenerate", "CustomCodeGenerate", "Revise", "Format"]
GROUP, PROGRAM_TOKENS, TEMPERATURE = 4, 96, 0.5
EPISODES, TURNS, OPENING_TOKENS, CALL_TOKENS, RESULT_TOKENS = 4, 4, 192, 12, 24


def load():
    dtype = fastest_dtype(torch.device("cpu"))
    network = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype).eval()
    network.generation_config.eos_token_id = None
    network(torch.ones(1, 4, dtype=torch.long))  # pages the weights in, outside the timings
    return network


def compare(job, **ways):
    seconds = {}
    for name, way in ways.items():
        started = time.process_time()
        way()
        seconds[name] = time.process_time() - started
        print(f"{job}, {name}: {seconds[name]:.1f} s", flush=True)
    ours = seconds.pop("ours")
    print(f"{job}: ours is {min(seconds.values()) / ours:.2f} times as fast", flush=True)


def by_generate(network, prompts, count, temperature, **options):
    rows = list(map(torch.tensor, prompts))
    sampling = {"do_sample": True, "temperature": temperature, "top_k": 0} if temperature else {}
    written = network.generate(
        pad(rows, padding_side="left"),
        attention_mask=pad(list(map(torch.ones_like, rows)), padding_side="left"),
        max_new_tokens=count,
        **sampling,
        **options,
    )
    return written[:, -count:].tolist()


def converse(reply):
    random = np.random.default_rng(0)
    chats = random.integers(100, 9000, (EPISODES, OPENING_TOKENS)).tolist()
    for _ in range(TURNS):
        for chat, call in zip(chats, reply(chats), strict=True):
            chat += call + random.integers(100, 9000, RESULT_TOKENS).tolist()


def update(model, log_probabilities, batch):
    tokens, mask, completion_mask = batch.values()
    chosen = log_probabilities(model, tokens, mask, completion_mask.shape[1])[0]
    (chosen * completion_mask).sum().backward()


def main():
    torch.set_num_threads(1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    stock, ours = load(), load()
    use_grouped_attention(ours)
    generator = TokenGenerator(ours, SimpleNamespace(eos_token_id=None, decode=tokenizer.decode))
    problems = [next(p for p in load_problems(None) if p.domain == d) for d in ("math", "qa")]
    prompts = [
        encode_prompt(
            tokenizer, program_messages(p, program_rules(p.domain, OPERATORS, brief=True))
        )
        for p in problems
        for _ in range(GROUP)
    ]
    print(f"{ours.dtype}; prompts of {sorted(set(map(len, prompts)))} tokens")
    compare(
        "rollouts",
        ours=lambda: generator.write(prompts, range(len(prompts)), TEMPERATURE, PROGRAM_TOKENS),
        generate=lambda: by_generate(stock, prompts, PROGRAM_TOKENS, TEMPERATURE),
        static=lambda: by_generate(
            stock, prompts, PROGRAM_TOKENS, TEMPERATURE, cache_implementation="static"
        ),
    )
    compare(
        "conversations",
        ours=lambda: converse(
            lambda chats: generator.write(chats, range(EPISODES), 0, CALL_TOKENS)
        ),
        generate=lambda: converse(lambda chats: by_generate(stock, chats, CALL_TOKENS, 0)),
    )

    random = np.random.default_rng(0)
    programs = [demonstration("math", OPERATORS, random) for _ in range(GROUP)]
    batch = _collate([(prompts[0], tokenizer.encode(program)) for program in programs])
    add_fused_lm_head(stock, temperature=TEMPERATURE, outputs=("log_probs", "entropy"))
    lora = {"r": 16, "target_modules": ["q_proj", "k_proj", "v_proj", "o_proj"]}
    stock, ours = (peft.get_peft_model(each, peft.LoraConfig(**lora)) for each in (stock, ours))
    trainer = SimpleNamespace(accelerator=SimpleNamespace(autocast=contextlib.nullcontext))
    by_trl = inspect.unwrap(GRPOTrainer._get_per_token_logps_and_entropies)  # without its profiler
    compare(
        "update",
        ours=lambda: update(
            ours, lambda *given: last_log_probabilities(*given, TEMPERATURE), batch
        ),
        trl=lambda: update(stock, lambda *given: by_trl(trainer, *given), batch),
    )


if __name__ == "__main__":
    main()

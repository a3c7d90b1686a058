"""Multi-turn episodes of WorkflowBench-Text-v0 or WorkflowBench-Live-v0 for TRL's GRPOTrainer."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from workflowbench.envs.text import ConversationEnv
from workflowbench.errors import WorkflowBenchError
from workflowbench.training.adapters.environments import env_factory

_PROMPT = "WorkflowBench-Text-v0, seed {}"
_REPLY = "<<the reply>>"


@dataclass
class _Episode:
    """`tokens` follow `prompt`; `written` marks those that the policy chose."""

    env: ConversationEnv[Any]
    prompt: list[int]
    room: int
    tokens: list[int] = field(default_factory=list)
    written: list[int] = field(default_factory=list)
    reward: float = 0.0
    success: bool = False
    ended: bool = False
    cut_short: bool = False

    def extend(self, tokens: list[int], written: bool) -> None:
        self.tokens += tokens
        self.written += [int(written)] * len(tokens)
        self.room -= len(tokens)

    def say(self, reply: str) -> str:
        result, reward, self.ended, _, info = self.env.step(reply)
        self.reward, self.success = self.reward + float(reward), info["is_success"]
        return result

    def give_up(self) -> None:
        """Apply the remaining step penalties, so that running out of tokens is not rewarded."""
        self.cut_short = True
        while not self.ended:
            self.say("")


class TextRollouts:
    """Multi-turn rollouts for TRL's GRPOTrainer, for a model that writes its tool calls as text.

    Pass `rows(n)` as the data set, `rollout` as `rollout_func` and `reward` as `reward_funcs`.

    Args:
        turn_tokens: The token limit of one reply. The trainer's `max_completion_length` limits
            the whole episode, including tool results.
        **env_options: The options of `WorkflowBench-Text-v0` or, with `world`, of
            `WorkflowBench-Live-v0`.
    """

    def __init__(self, *, turn_tokens: int = 128, **env_options: Any) -> None:
        if turn_tokens < 1:
            raise WorkflowBenchError(f"turn_tokens must be 1 or more, got {turn_tokens}")
        self._turn_tokens = turn_tokens
        self._make_env = env_factory("TextRollouts", "text", env_options)
        self._envs: list[ConversationEnv[Any]] = [self._make_env()]
        self._batches = 0

    def rows(self, count: int, first_seed: int = 0) -> list[dict[str, str]]:
        """Make a data set. A row's seed fixes its task, plan and faults.

        Args:
            count: How many rows.
            first_seed: The seed of the first row. The others count up from it.
        """
        return [{"prompt": _PROMPT.format(first_seed + row)} for row in range(count)]

    def rollout(self, prompts: Sequence[Any], trainer: Any) -> dict[str, Any]:
        """Run an episode for each prompt, as TRL's `rollout_func`.

        Args:
            prompts: Prompts from `rows`.
            trainer: The GRPOTrainer, whose model is sampled.

        Returns:
            The tokens, an `env_mask` that keeps results out of the loss, and `reward`'s columns.
        """
        from workflowbench.llm.providers.generation import TokenGenerator
        from workflowbench.training.language.prompts import seed_of

        _check_sampling(trainer.args)
        model = trainer.accelerator.unwrap_model(trainer.model)
        network = model.get_base_model() if hasattr(model, "get_base_model") else model
        tokenizer = trainer.processing_class
        episodes = self._start(prompts, trainer, network)
        generator = TokenGenerator(network, tokenizer)
        self._batches += 1
        batch = (trainer.args.seed, trainer.state.global_step, self._batches)
        while running := {row: each for row, each in enumerate(episodes) if not each.ended}:
            replies = generator.write(
                [each.prompt + each.tokens for each in running.values()],
                [seed_of(batch, trainer.accelerator.process_index, row) for row in running],
                trainer.temperature,
                self._turn_tokens,
            )
            for episode, reply in zip(running.values(), replies, strict=True):
                self._answer(episode, reply, tokenizer)
        return {
            "prompt_ids": [each.prompt for each in episodes],
            "completion_ids": [each.tokens for each in episodes],
            "logprobs": None,
            "env_mask": [each.written for each in episodes],
            "episode_reward": [each.reward for each in episodes],
            "episode_success": [each.success for each in episodes],
            "episode_cut_short": [each.cut_short for each in episodes],
        }

    @staticmethod
    def reward(
        episode_reward: list[float],
        episode_success: list[bool],
        episode_cut_short: list[bool],
        log_metric: Callable[[str, float], object],
        **_: Any,
    ) -> list[float]:
        """Return each episode's total reward from `rollout`'s columns, for `reward_funcs`."""
        for name, values in {"success": episode_success, "cut_short": episode_cut_short}.items():
            log_metric(f"episodes/{name}", sum(values) / len(values))
        return episode_reward

    def _start(self, prompts: Sequence[Any], trainer: Any, network: Any) -> list[_Episode]:
        from workflowbench.llm.providers.generation import encode_prompt

        self._envs += [self._make_env() for _ in range(len(prompts) - len(self._envs))]
        context = getattr(network.config.get_text_config(), "max_position_embeddings", None)
        episodes = []
        for env, row in zip(self._envs, prompts, strict=False):
            named = re.fullmatch(_PROMPT.format(r"(\d+)"), str(row))
            if not named:
                raise WorkflowBenchError(f"a prompt must come from rows(), not be {row!r:.60}")
            opening, _ = env.reset(seed=int(named[1]))
            prompt = encode_prompt(trainer.processing_class, [{"role": "user", "content": opening}])
            room = min(trainer.max_completion_length or 2**31, (context or 2**31) - len(prompt))
            if room < self._turn_tokens:
                raise WorkflowBenchError(
                    f"after an opening of {len(prompt):,} tokens, the model's context and "
                    f"max_completion_length leave no room for a reply of {self._turn_tokens:,}"
                )
            episodes.append(_Episode(env, prompt, room))
        return episodes

    def _answer(self, episode: _Episode, reply: list[int], tokenizer: Any) -> None:
        episode.extend(reply, written=True)
        result = episode.say(tokenizer.decode(reply, skip_special_tokens=True))
        if episode.ended:
            return
        between = _between_replies(tokenizer, result)
        if reply[-1] == between[0] and reply[-1] in tokenizer.all_special_ids:
            del between[0]
        if len(between) + self._turn_tokens > episode.room:
            episode.give_up()
        else:
            episode.extend(between, written=False)


def _between_replies(tokenizer: Any, result: str) -> list[int]:
    """From the end of one reply to the start of the next, as the chat template writes it.

    The replies themselves are never encoded again, so the loss sees the tokens that were sampled.
    """
    turns = [("user", "?"), ("assistant", _REPLY), ("user", result)]
    messages = [{"role": role, "content": content} for role, content in turns]
    text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    return list(tokenizer.encode(text.partition(_REPLY)[2], add_special_tokens=False))


def _check_sampling(arguments: Any) -> None:
    neutral = {"use_vllm": False, "top_p": 1, "top_k": 0, "min_p": 0, "repetition_penalty": 1}
    for name, value in neutral.items():
        if getattr(arguments, name, None) not in (value, None):
            raise WorkflowBenchError(f"TextRollouts samples by temperature only; leave out {name}")

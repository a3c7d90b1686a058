"""A provider from outside the package: the text-only player, behind the spec ``outside:NAME``."""

from tests.simulator.text import player
from workflowbench.llm import Provider, ProviderError, Reply, Usage


class Outside(Provider):
    @classmethod
    def with_defaults(cls, settings):
        return settings.model_copy(update={"key_variable": "OUTSIDE_KEY"})

    async def answer(self, request):
        if self.settings.model_name != "player":
            raise ProviderError(f"no model is called {self.settings.model_name}")
        is_probe = request.prompt == "Say OK."
        text = "OK" if is_probe else player.next_call(list(request.messages))
        return Reply(text, usage=Usage(calls=1, input_tokens=10, output_tokens=2))

import pytest

pytest.importorskip("trl", reason="needs the train extra")

from tests.training.language.tiny import save_tiny_model, word_settings
from workflowbench.training.entry import train_language as train
from workflowbench.training.language.config import LanguageConfig


@pytest.fixture(scope="session")
def word_policy(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("policy"))


@pytest.fixture
def train_words(word_policy, tmp_path):
    def run(name="run", resume=False, **changes):
        config = LanguageConfig(**word_settings(word_policy) | changes)
        return train(config, tmp_path / name, resume)

    return run

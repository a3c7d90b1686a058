import pytest


@pytest.fixture(autouse=True)
def _no_telemetry(monkeypatch):
    """TRL's stock trainers would report each run to Hugging Face."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)

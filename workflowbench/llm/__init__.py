"""The client for hosted and local language models. Start with `load_model`."""

from workflowbench.llm.failures import PromptTooLong, ProviderError, SpendingCapReached
from workflowbench.llm.loading import load_model
from workflowbench.llm.loop import run_sync
from workflowbench.llm.messages import Message, Reply, Request, ToolCall, Usage
from workflowbench.llm.model import Model
from workflowbench.llm.privacy import read_audit_log
from workflowbench.llm.provider import Provider, register_provider
from workflowbench.llm.providers.scripted import scripted_model
from workflowbench.llm.spending import SpendingCap

__all__ = [
    "Message",
    "Model",
    "PromptTooLong",
    "Provider",
    "ProviderError",
    "Reply",
    "Request",
    "SpendingCap",
    "SpendingCapReached",
    "ToolCall",
    "Usage",
    "load_model",
    "read_audit_log",
    "register_provider",
    "run_sync",
    "scripted_model",
]

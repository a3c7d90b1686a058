"""The built-in providers. `llm/provider.py` has their base class and the registry."""

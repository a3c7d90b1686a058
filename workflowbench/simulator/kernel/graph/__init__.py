"""The graph observation: its layout, and the compiled code that writes it."""

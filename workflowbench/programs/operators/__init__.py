"""The operators. They run in the host, and a program reaches them only through JSON."""

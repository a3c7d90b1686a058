"""Run folders: what benchmarks and training leave on disk."""

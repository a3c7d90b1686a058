import os

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Tests run side by side; a thread pool in each would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

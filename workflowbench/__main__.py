"""The process behind `workflowbench` and `python -m workflowbench`."""

import os
import sys

from workflowbench.cli import main


def run() -> None:
    status = main()
    group = sys.modules.get("torch.distributed")
    if group and group.is_available() and group.is_initialized():
        # Under `accelerate launch`, the group's threads can abort or hang Python's shutdown.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    sys.exit(status)


if __name__ == "__main__":
    run()

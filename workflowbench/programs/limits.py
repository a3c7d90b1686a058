"""What one episode may use."""

from dataclasses import dataclass

from workflowbench.sandbox.limits import check_limits


@dataclass(frozen=True)
class ProgramLimits:
    """The limits of one program on one problem.

    `seconds` is the program's own time, without its waits for operators. `test_seconds` bounds
    each run of model-written code (tests, `Programmer`) and each comparison by SymPy.
    `output_bytes` bounds what is printed, and the size of one operator call.
    """

    seconds: float = 600.0
    test_seconds: float = 15.0
    memory_mb: int = 1024
    output_bytes: int = 2**20
    model_calls: int = 100
    operator_calls: int = 200

    def __post_init__(self) -> None:
        check_limits(self)

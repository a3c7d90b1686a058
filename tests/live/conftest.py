from tests.evaluation.text.conftest import _no_provider, models  # noqa: F401
from tests.llm.conftest import serve  # noqa: F401

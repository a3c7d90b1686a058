import pytest

from tests.executor.doubles import Script, run, step
from workflowbench.executor.redacting import redact


@pytest.mark.parametrize(
    "template",
    [
        "cannot reach https://ann:{}@example.com:8443/a",
        "redis://:{}@cache",
        "https://{}@example.com/repo.git",
        "401 for url 'https://example.com/a?access_token={}&page=2'",
        "host=db password={} user=ann",
        "['Authorization', 'Bearer {}']",
        "server --api-key {} --port 1",
    ],
)
def test_what_has_the_form_of_a_secret_is_masked(template):
    assert redact(template.format("s3cr3t-w0rd")) == template.format("***")


@pytest.mark.parametrize(
    "text",
    ["http://example.com:80/@ann", "max_tokens=5", "the bearer token expired", "--token-env SHOP"],
)
def test_other_text_is_left_alone(text):
    assert redact(text) == text


def test_a_long_secret_of_the_environment_is_masked_where_it_is_cut_short(monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_API_KEY", secret := "abcdefghij" * 30)
    steps = [step("key"), step("echo", inputs={"n": "key"}, expect={"value": "echo", "equals": 1})]
    echo = Script(secret)
    report = run(steps, {"key": Script(secret).tool(), "echo": echo.tool()}, out=tmp_path)
    assert echo.calls[0] == {"n": secret}
    assert report.steps["echo"].detail.endswith("got '***")
    assert not any("abcdefghij" in path.read_text() for path in tmp_path.iterdir())

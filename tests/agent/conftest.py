import pytest
import stamina

from gptstudio.config.models import DEFAULT_MODEL, ModelProtocol
from gptstudio.config.settings import Settings


@pytest.fixture(autouse=True)
def no_waits():
    with stamina.set_testing(True, attempts=100, cap=True):
        yield


@pytest.fixture(params=list(ModelProtocol))
def protocol(request):
    return request.param


@pytest.fixture
def model(protocol, model_server, monkeypatch):
    """The default model, once for each protocol."""
    service = "ANTHROPIC" if protocol == "messages" else "OPENAI"
    monkeypatch.setenv(f"{service}_BASE_URL", model_server.url)
    monkeypatch.setenv(f"{service}_API_KEY", "openai-test-key")
    if protocol == "responses":
        monkeypatch.setenv("GPTSTUDIO_OPENAI_PROTOCOL", protocol)
    Settings(pytest.fail).set(DEFAULT_MODEL, "claude-tiny" if protocol == "messages" else "tiny")
    return model_server

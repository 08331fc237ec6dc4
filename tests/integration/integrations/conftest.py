import pytest


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    """Both frameworks can send traces to their makers."""
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")

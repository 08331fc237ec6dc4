import re
from pathlib import Path

import pytest

from producer import InvalidInputError
from resonance_worker.settings import Settings, load_settings


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("RESONANCE_PORT", "eighty"),
        ("RESONANCE_WORKERS", "0"),
        ("RESONANCE_GENERATION_INTERVAL", "nan"),
        ("RESONANCE_EXPLORATION_RATE", "2"),
        ("RESONANCE_GROWTH", "linear"),
        ("RESONANCE_ALIASES", "{not json"),
        ("RESONANCE_SHARD", "3"),
    ],
)
def test_a_bad_setting_is_refused_by_its_variable(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InvalidInputError, match=variable):
        load_settings()


@pytest.mark.parametrize(
    ("variable", "value"),
    [("RESONANCE_REDIS_URL", "mysql://:hunter2@db"), ("RESONANCE_API_KEYS", '[{"key": "hunter2"}]')],
)
def test_a_refusal_does_not_repeat_a_secret(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InvalidInputError, match=variable) as refused:
        load_settings()
    assert "hunter2" not in str(refused.value)
    assert refused.value.__suppress_context__


def test_variables_set_the_defaults_of_every_agent(monkeypatch):
    monkeypatch.setenv("RESONANCE_DECAY_RATE", "0.5")
    monkeypatch.setenv("RESONANCE_STOP_CONCEPTS", '["ticket"]')
    parameters = load_settings().parameters
    assert (parameters.decay_rate, parameters.lexicon.stop_concepts) == (0.5, ("ticket",))


def test_every_setting_is_in_the_manual():
    page = (Path(__file__).parents[3] / "docs" / "configuration.md").read_text()
    documented = {name.lower() for name in re.findall(r"`(?:RESONANCE_)?(\w+)`", page)}
    assert set(Settings.model_fields) - documented == set()

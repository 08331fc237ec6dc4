"""`LLMAgent`: one model with one system prompt."""

from collections.abc import Iterable, Iterator

from resonance_worker.language.llm import OLLAMA, ChatMessage, Llm


class LLMAgent:
    """Talks to any OpenAI-compatible server, and keeps no history of its own.

    `server_ip` is `host:port` or a URL, and `timeout` is for a whole reply, in seconds.
    """

    def __init__(
        self,
        model: str,
        system_prompt: str = "",
        server_ip: str = OLLAMA,
        *,
        api_key: str | None = None,
        timeout: float = 120.0,
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> None:
        self._llm = Llm(server_ip, model, api_key, timeout, max_tokens, temperature)
        self.system_prompt = system_prompt

    @property
    def model(self) -> str:
        return self._llm.model

    def chat(self, prompt: str, history: Iterable[ChatMessage] = (), *, background: str = "") -> str:
        return "".join(self.stream(prompt, history, background=background))

    def stream(
        self, prompt: str, history: Iterable[ChatMessage] = (), *, background: str = ""
    ) -> Iterator[str]:
        """The reply as it is written. `background` follows the system prompt, for this reply only."""
        system = "\n\n".join(part for part in (self.system_prompt, background) if part)
        opening = [{"role": "system", "content": system}] if system else []
        return self._llm.stream([*opening, *history, {"role": "user", "content": prompt}])

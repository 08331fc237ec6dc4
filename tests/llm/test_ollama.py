"""`resonance chat` against a real Ollama. The first run fetches it, and a small model."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from huggingface_hub import snapshot_download

from resonance_worker.downloads import fetch_conda_program
from resonance_worker.service.ports import free_ports
from resonance_worker.settings import load_model_settings
from tests.support.cli import environment
from tests.support.llm import Raw, chat_server
from tests.support.service import wait_until

pytestmark = pytest.mark.timeout(1800)

WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELS = ("expert", "tagger", "interpreter")
CHAT_TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """The URL of a private Ollama that has the one small model under each role's name."""
    program = fetch_conda_program("ollama", "ollama", load_model_settings().cache_dir)
    home = tmp_path_factory.mktemp("ollama")
    weights = snapshot_download(
        WEIGHTS, allow_patterns=["*.json", "*.txt", "model.safetensors"], ignore_patterns=["*/*"]
    )
    _write_modelfile(home, Path(weights))
    address = f"127.0.0.1:{free_ports(1)[0]}"
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    with (home / "log").open("w") as log:
        server = subprocess.Popen([program, "serve"], env=env, stdout=log, stderr=log, start_new_session=True)
    try:
        wait_until(lambda: _answers(f"http://{address}"))
        subprocess.run([program, "create", MODELS[0]], env=env, cwd=home, check=True, timeout=600)
        for name in MODELS[1:]:
            subprocess.run([program, "cp", MODELS[0], name], env=env, check=True, timeout=60)
        yield f"http://{address}"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _write_modelfile(home, weights):
    # Ollama reads no file through a link that leaves the folder, and the hub's cache is all links.
    (home / "weights").mkdir()
    for file in filter(Path.is_file, weights.iterdir()):
        (home / "weights" / file.name).write_bytes(file.read_bytes())
    lines = ["FROM ./weights", f'TEMPLATE """{CHAT_TEMPLATE}"""', "PARAMETER stop <|im_end|>"]
    lines += ["PARAMETER temperature 0", "PARAMETER num_thread 1"]
    (home / "Modelfile").write_text("\n".join(lines))


def _answers(url):
    try:
        return httpx.get(f"{url}/api/version").is_success
    except httpx.TransportError:
        return False


def _chat(folder, url, *arguments):
    command = [Path(sys.executable).with_name("resonance"), "chat", "--llm-url", url, *arguments]
    return subprocess.run(
        command, env=environment({}, str(folder)), capture_output=True, text=True, timeout=900
    )


def test_a_fact_from_one_run_reaches_the_experts_prompt_in_the_next(ollama, tmp_path):
    def relay(request):
        """Pass the request on unchanged, so that the test sees exactly what Ollama is sent."""
        answer = httpx.post(f"{ollama}/v1/chat/completions", json=request, timeout=600)
        return Raw([answer.content], answer.status_code, answer.headers["content-type"])

    roles = ["--model", "expert", "--tagger-model", "tagger", "--interpreter-model", "interpreter"]
    roles += ["--max-tokens", "40", "--timeout", "600"]
    first = _chat(tmp_path, ollama, *roles, "My tortoise is called Bartholomew.")
    assert (first.returncode, bool(first.stdout.strip())) == (0, True), first.stderr

    with chat_server(**dict.fromkeys(MODELS, relay)) as watched:
        second = _chat(tmp_path, watched.url, *roles, "What is my tortoise called?")

    assert (second.returncode, bool(second.stdout.strip())) == (0, True), second.stderr
    assert {request["model"] for request in watched.requests} == set(MODELS)
    system, question = watched.messages("expert")
    assert "My tortoise is called Bartholomew." in system["content"]
    assert question == {"role": "user", "content": "What is my tortoise called?"}
    print(system["content"], second.stdout, sep="\n\n")


def test_a_missing_model_is_explained(ollama, tmp_path):
    result = _chat(tmp_path, ollama, "--model", "absent", "Hello")
    assert result.returncode != 0
    assert "ollama pull absent" in result.stderr

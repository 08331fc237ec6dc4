"""The TypeScript client, built from today's schema: its own tests, and its package outside the checkout."""

import json
import re
import shutil
import subprocess
from importlib import metadata
from uuid import uuid4

import pytest

from tests.support.node import CLIENT, install_node_tools, node_environment

PAGE = CLIENT.parents[1] / "docs" / "typescript.md"


@pytest.fixture(scope="module")
def run(service):
    environment = node_environment() | {"RESONANCE_URL": service.url}

    def run(*command, cwd):
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def package(run, tmp_path_factory):
    """Packing builds `dist/`, which the client's own tests import too."""
    install_node_tools()
    folder = tmp_path_factory.mktemp("package")
    run("npm", "pack", "--pack-destination", folder, cwd=CLIENT)
    [packed] = folder.iterdir()
    return packed


@pytest.fixture(scope="module")
def project(run, package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", package, cwd=folder)
    return folder


def test_the_clients_own_tests_pass(run, package):
    assert re.search(r"pass [1-9]", run("npm", "test", cwd=CLIENT).stdout)


def test_the_package_brings_its_types_and_no_other_package(project):
    [installed] = (project / "node_modules").glob("[!.]*")
    manifest = json.loads((installed / "package.json").read_text())
    assert manifest["version"] == metadata.version("resonance-memory")
    assert all(
        (installed / file).is_file() for entry in manifest["exports"].values() for file in entry.values()
    )
    assert (installed / "LICENSE").read_text() == (CLIENT.parents[1] / "LICENSE").read_text()


def test_the_manuals_first_program_runs_on_the_package_alone(run, project):
    (project / "first.ts").write_text(re.search(r"```ts\n(.*?)```", PAGE.read_text(), re.DOTALL)[1])
    done = run("node", "--no-warnings", "first.ts", cwd=project)
    assert ("Lisbon" in done.stdout, done.stderr) == (True, "")


def test_the_example_answers_from_memory_until_it_is_erased(run, project):
    example = shutil.copytree(CLIENT / "example", project / "example")
    (example / "node_modules").mkdir()
    (example / "node_modules" / "ai").symlink_to(CLIENT / "node_modules" / "ai")
    done = run("node", "--no-warnings", "chat.ts", uuid4().hex, cwd=example)
    assert done.stdout.splitlines() == ["Biscuit!", "Biscuit!", "I do not know.", "I do not know."], (
        done.stderr
    )

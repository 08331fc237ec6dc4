"""The packages as a user gets them: built, installed into a new environment, and run outside the checkout.

Nothing is downloaded. Each environment is given links to exactly the installed distributions that the package
declares, so an import of anything undeclared fails here as it would for a user.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PACKAGES = ("producer", "resonance", "resonance_worker")
PIP_INSTALL = ("-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile")


def run(*command, cwd=None, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GIT_"))}
    done = subprocess.run(command, cwd=cwd, env=inherited | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Environment:
    def __init__(self, folder, source):
        venv.create(folder, symlinks=True)
        self.python = folder / "bin" / "python"
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        run(sys.executable, *PIP_INSTALL, "--target", self.site, source)
        [self.distribution] = metadata.distributions(path=[str(self.site)])
        self.files = {str(file) for file in self.distribution.files if file.parts[0] in PACKAGES}

    def link_requirements(self):
        """Returns their names."""
        found = {}
        _gather(self.distribution, "", found)
        for distribution in found.values():
            for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
                if not (self.site / top).exists():
                    (self.site / top).symlink_to(distribution.locate_file(top))
        return {name for name, _ in found}


def _gather(distribution, extra, found):
    for requirement in map(Requirement, distribution.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": extra}):
            needed = metadata.distribution(requirement.name)
            assert requirement.specifier.contains(needed.version, prereleases=True), requirement
            for wanted in ("", *requirement.extras):
                if (key := (needed.name.lower(), wanted)) not in found:
                    found[key] = needed
                    _gather(needed, wanted, found)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the sources as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("checkout")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    (folder / "clients" / "typescript").mkdir(parents=True)
    shutil.copy(ROOT / "clients/typescript/package.json", folder / "clients" / "typescript")
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    for command in (["init"], ["add", "."], [*identity, "commit", "--message", "Sources"]):
        run("git", *command, cwd=folder, GIT_CONFIG_GLOBAL=os.devnull)
    return folder


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    """Built from the source distribution, so that a file missing from either shows."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, checkout)
    [built] = folder.glob("*.whl")
    return built


def sources(checkout, *packages):
    files = {path for package in packages for path in (checkout / package).rglob("*") if path.is_file()}
    own = {checkout / "producer" / name for name in ("pyproject.toml", "README.md", "LICENSE")}
    return {str(path.relative_to(checkout)) for path in files - own}


def test_wheel_holds_every_source_file_and_the_licence(checkout, wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {name for name in names if ".dist-info/" not in name} == sources(checkout, *PACKAGES)
    assert {f"{package}/py.typed" for package in PACKAGES} <= names
    assert any(name.endswith("/licenses/LICENSE") for name in names)


def test_source_distribution_leaves_out_the_typescript_client(wheel):
    with tarfile.open(*wheel.parent.glob("*.tar.gz")) as archive:
        assert [name for name in archive.getnames() if "/clients/" in name] == []


def test_installed_wheel_runs_the_demo(wheel, tmp_path):
    environment = Environment(tmp_path / "environment", wheel)
    environment.link_requirements()
    command = environment.site / "bin" / "resonance"
    assert "prun" in run(environment.python, command, "demo", cwd=tmp_path).lower()


def test_git_url_installs_the_same_files_and_command_as_the_wheel(checkout, tmp_path):
    environment = Environment(tmp_path / "environment", f"git+{checkout.as_uri()}")
    assert environment.files == sources(checkout, *PACKAGES)
    environment.link_requirements()
    assert "demo" in run(environment.python, environment.site / "bin" / "resonance", "--help", cwd=tmp_path)


def test_producer_installs_and_sends_alone(checkout, tmp_path, redis_url):
    environment = Environment(tmp_path / "environment", checkout / "producer")
    assert environment.files == sources(checkout, "producer")
    assert environment.distribution.version == metadata.version("resonance-memory")
    assert environment.distribution.read_text("licenses/LICENSE") == (ROOT / "LICENSE").read_text()
    assert not environment.link_requirements() & {"spacy", "kuzu", "chromadb", "numpy", "pydantic"}
    program = (
        "from producer import Producer; p = Producer(); p.remember_interaction('a', 'b'); print(p.flush(60))"
    )
    assert run(environment.python, "-c", program, cwd=tmp_path, RESONANCE_REDIS_URL=redis_url) == "True\n"

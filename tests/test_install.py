"""The package works away from the checkout, installed from a wheel or from a git URL."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ["LICENSE", "MANIFEST.in", "README.md", "pyproject.toml", "settings.ini", "setup.py"]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "SPECTRAL_NB_DATA"}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, folder):
    """An environment that borrows this one's dependencies, but not its editable spectral_nb."""
    run(sys.executable, "-m", "venv", "--without-pip", folder, cwd=folder.parent)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(folder / "bin/python", "-m", "pip", "install", *options, requirement, cwd=folder)
    where = run(folder / "bin/python", "-c", "import spectral_nb; print(spectral_nb.__file__)", cwd=folder)
    assert where.startswith(str(packages))
    return packages / "spectral_nb"


def contents(package):
    files = (path for path in package.rglob("*") if path.is_file() and path.parent.name != "__pycache__")
    return {path.relative_to(package): path.read_bytes() for path in files if path.name != "_modidx.py"}


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    shutil.copytree(
        ROOT / "spectral_nb", folder / "spectral_nb", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in SOURCES:
        shutil.copy(ROOT / name, folder)
    return folder


def test_the_demo_runs_from_a_wheel_built_from_the_sdist(source, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
    (wheel,) = source.glob("dist/*.whl")
    assert contents(install(wheel, tmp_path / "env")) == contents(ROOT / "spectral_nb")

    printed = run(tmp_path / "env/bin/spectral-nb", "demo", cwd=tmp_path)
    rows = dict(re.findall(r"^ +(unigram|automaton)\b.* ([\d.]+)$", printed, re.MULTILINE))
    assert float(rows["automaton"]) < 0.7 * float(rows["unigram"])
    damaged, repaired = map(float, re.findall(r"([\d.]+) dB", printed))
    assert repaired > 28 > damaged
    assert Image.open(tmp_path / "spectral-nb-demo.png").width > 500


def test_a_git_url_installs_the_same_package(source, tmp_path):
    shutil.copy(ROOT / ".gitignore", source)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in ["init"], ["add", "."], ["commit", "-m", "All"]:
        run("git", *identity, *command, cwd=source)
    assert contents(install(f"git+{source.as_uri()}", tmp_path / "env")) == contents(ROOT / "spectral_nb")
    assert "transduce" in run(tmp_path / "env/bin/spectral-nb", "--help", cwd=tmp_path)

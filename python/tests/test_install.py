"""Each way to install, into an environment that has nothing else: `make test-python-install`."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = """
import array, bitsift, importlib.metadata, importlib.resources
seen = bitsift.BloomFilter(9, 1e-6)
seen.update(["a", 5])
assert seen.contains_many(array.array("i", [5, 6])) == [True, False] and "a" in seen
assert all(importlib.resources.files(bitsift).joinpath(name).is_file() for name in ("py.typed", "_native.pyi"))
print(bitsift.__version__, importlib.metadata.version("bitsift"))
"""


def wheel(_):
    (found,) = (ROOT / "build/python/dev").glob("*-abi3-*.whl")
    return found


def sdist(scratch):
    maturin = Path(sys.executable).with_name("maturin")
    subprocess.run([maturin, "sdist", "--out", scratch], cwd=ROOT / "python", check=True)
    (found,) = scratch.glob("*.tar.gz")
    return found


def git_url(_):
    return f"git+{ROOT.as_uri()}#subdirectory=python"


@pytest.mark.parametrize("source", [wheel, sdist, git_url])
def test_install(source, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    # Both builds share their compiled dependencies.
    environment = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "build/python/install")}
    subprocess.run([python, "-m", "pip", "install", source(tmp_path)], env=environment, check=True)
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    assert subprocess.check_output([python, "-c", SCRIPT], cwd=tmp_path, text=True).split() == [version] * 2

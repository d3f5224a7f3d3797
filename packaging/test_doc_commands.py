"""Runs the shell and CMake blocks of the docs, as they stand there, for a user with an empty home folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.resolve()
CARGO_DIR = os.environ["CARGO_TARGET_DIR"]


def blocks(page, language):
    return re.findall(rf"^```({language})\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def code(page, language):
    return [text for _, text in blocks(page, language)]


# A new block fails here until it is given a test.
FIRST_STEPS, BUILD_IN_PLACE = code("README.md", "sh")
INSTALL, BUILD_WITH_CMAKE, BUILD_WITH_PKG_CONFIG = code("docs/install.md", "sh")
PROJECT, FETCH_CONTENT = code("docs/install.md", "cmake")
[EXAMPLE] = code("README.md", "c")


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    user = os.environ | {
        "HOME": str(tmp_path_factory.mktemp("home")),
        "CARGO_HOME": os.environ.get("CARGO_HOME", str(Path.home() / ".cargo")),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        # For cmake and pkg-config.
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }

    def run(script, folder, **variables):
        return subprocess.check_output(["sh", "-ec", script], cwd=folder, env=user | variables, text=True)

    run(INSTALL, ROOT)
    return run


def test_no_block_goes_untested():
    # The tests of each language run the programs.
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        commands = {"README.md": {"sh"}, "install.md": {"sh", "cmake"}}.get(page.name, set())
        assert {language for language, _ in blocks(page, r"\w*")} <= {"c", "cpp", "python", "text", *commands}


def test_the_first_steps(shell):
    # These are the very targets that are running, so make only says what it would do.
    planned = shell(FIRST_STEPS, ROOT, MAKEFLAGS="--dry-run")
    assert "build/demo/demo" in planned and "cargo test" in planned


def test_building_in_place(shell, tmp_path):
    (tmp_path / "example.c").write_text(EXAMPLE)
    (tmp_path / "include").symlink_to(ROOT / "include")
    (tmp_path / "target").symlink_to(CARGO_DIR)
    (tmp_path / "Makefile").write_text(f"all: ; $(MAKE) -C '{ROOT}'")
    assert "1 0" in shell(BUILD_IN_PLACE, tmp_path).splitlines()


def test_pkg_config(shell, tmp_path):
    (tmp_path / "example.c").write_text(EXAMPLE)
    assert shell(BUILD_WITH_PKG_CONFIG, tmp_path) == "1 0\n1 0\n"


@pytest.mark.parametrize("fetches", [False, True])
def test_cmake(shell, tmp_path, fetches):
    # The checkout stands in for the URL, and has been built already.
    fetch = f'set(FETCHCONTENT_SOURCE_DIR_BITSIFT "{ROOT}")\nset(BITSIFT_CARGO_DIR "{CARGO_DIR}")\n{FETCH_CONTENT}'
    before, after = PROJECT.split("find_package(bitsift REQUIRED)")
    (tmp_path / "CMakeLists.txt").write_text(before + fetch + after if fetches else PROJECT)
    (tmp_path / "main.cpp").write_text(code("docs/cpp.md", "cpp")[0])
    shell(BUILD_WITH_CMAKE, tmp_path)
    assert (tmp_path / "names.bloom").exists()

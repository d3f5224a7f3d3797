"""Each language finds the keys in the file that each one wrote. examples/rules.mk builds and chooses them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
BUILT = HERE.parents[1] / "build/examples"
PROGRAMS = {
    "ctypes": [sys.executable, HERE / "with_ctypes.py"],
    "package": [sys.executable, HERE / "with_package.py"],
    "cpp": [BUILT / "with_cpp"],
    "go": [BUILT / "with_cgo"],
    "node": ["node", HERE / "with_koffi.js"],
}
LANGUAGES = os.environ["LANGUAGES"].split()
PRESENT = [
    "ada",
    "",
    "张三",
    "🙂",
    "https://example.com/" + "long/" * 30,
    "0",
    "-5",
    str(2**53 + 1),
    str(-(2**63)),
]
ABSENT = ["Ada", "张", "5", str(2**32 - 5), str(2**53)]


def run(language, *arguments):
    return subprocess.run([*PROGRAMS[language], *arguments], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("writer", LANGUAGES)
def test_all_find_what_one_wrote(writer, tmp_path):
    run(writer, "save", tmp_path / "keys", *PRESENT).check_returncode()
    for reader in LANGUAGES:
        answers = run(reader, "find", tmp_path / "keys", *PRESENT, *ABSENT)
        assert answers.stdout.split() == ["maybe"] * len(PRESENT) + ["absent"] * len(ABSENT), answers


@pytest.mark.parametrize("reader", LANGUAGES)
def test_a_bad_file_is_refused_with_its_cause(reader, tmp_path):
    (tmp_path / "keys").write_text("ada\n")
    refusal = run(reader, "find", tmp_path / "keys", "ada")
    assert refusal.returncode == 1 and "not a bitsift file" in refusal.stderr

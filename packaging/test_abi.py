"""The header matches the record of the ABI, and the record notices each kind of break."""

import abi
import pytest

HEADER = abi.HEADER.read_text()


def broken_by(old, new):
    assert old in HEADER
    return abi.recorded() - abi.describe(HEADER.replace(old, new))


def test_the_header_matches_the_record():
    abi.check(update=False)


@pytest.mark.parametrize(
    ("old", "new", "victim"),
    [
        ("bitsift_bloom_k(", "bitsift_bloom_hashes(", "function bitsift_bloom_k:"),
        ("bitsift_float_key(double", "bitsift_float_key(float", "function bitsift_float_key:"),
        ("uint32_t threads;", "uint64_t threads;", "field bitsift_options.concurrent:"),
        ("double once;", "uint64_t once;", "field bitsift_estimate.once:"),
        ("uint8_t reserved[", "uint8_t reserved[8 + ", "struct bitsift_options:"),
        ("BITSIFT_MAP_WRITE 1", "BITSIFT_MAP_WRITE 2", "constant BITSIFT_MAP_WRITE "),
        ("BITSIFT_ERROR_IO = 21", "BITSIFT_ERROR_IO = 99", "constant BITSIFT_ERROR_IO "),
        ("int32_t bitsift_status;", "int64_t bitsift_status;", "type bitsift_status:"),
    ],
)
def test_a_break_is_noticed(old, new, victim):
    assert any(line.startswith(victim) for line in broken_by(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [("uint8_t reserved[", "uint8_t new_flag; uint8_t reserved[-1 + "), ("double value)", "double number)")],
)
def test_a_harmless_change_is_no_break(old, new):
    assert not broken_by(old, new)

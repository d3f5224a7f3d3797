"""Batches that fail part of the way, or that could be misread."""

import sys
import types

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from bitsift import Bitmap, BloomFilter, ParquetFilter, Tally, _inputs


@pytest.fixture
def seen():
    return BloomFilter(100, 1e-9)


@pytest.mark.parametrize("batch", [list, iter, np.array])
def test_a_parquet_filter_has_the_values_before_a_refused_one(batch):
    values = ParquetFilter(100, 1e-9, "INT32")
    with pytest.raises(OverflowError):
        values.update(batch([1, 2, 2**40, 3]))
    assert values.contains_many([1, 2, 3]) == [True, True, False]


@pytest.mark.parametrize("kind", [Bitmap, Tally])
@pytest.mark.parametrize(("bad", "error"), [(10, IndexError), (-1, IndexError), ("3", TypeError)])
def test_an_iterator_loses_no_index_before_a_refused_one(kind, bad, error):
    indices = kind(10)
    with pytest.raises(error):
        indices.update(iter([1, 9, bad, 3]))
    assert indices.contains_many([1, 9, 3]) == [True, True, False]


def test_a_filter_has_the_numpy_strings_before_a_refused_one(seen):
    with pytest.raises(ValueError, match="string 2"):
        seen.update(np.ma.array(["a", "b", "c\ud800", "d"], mask=[0, 1, 0, 0]))
    assert seen.contains_many(["a", "b", "c", "d"]) == [True, False, False, False]


@pytest.mark.parametrize("scalar", [pa.scalar("abc"), pa.scalar(b"abc"), np.datetime64(5, "s")], ids=ascii)
def test_a_scalar_is_not_a_batch_of_its_bytes(seen, scalar):
    with pytest.raises(TypeError, match="not a batch"):
        seen.update(scalar)


@pytest.mark.parametrize("has_pyarrow", [True, False])
@pytest.mark.parametrize("keys", [pd.Index([2**60 + 1, 3]), pd.Index([2**63 + 1, -3], dtype=object)])
def test_categories_keep_every_digit(seen, monkeypatch, keys, has_pyarrow):
    monkeypatch.setattr(_inputs, "_is_installed", lambda module: has_pyarrow or module != "pyarrow")
    column = pd.Series(pd.Categorical.from_codes([0, -1, 1], keys))
    seen.update(column)
    assert seen.contains_many([*keys, np.nan]) == [True, True, False]


def test_a_library_that_another_thread_is_still_importing(seen, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", types.ModuleType("pandas"))
    seen.update((1, np.ma.masked))
    assert 1 in seen

import bitsift
import pytest

MAKERS = {
    "bitmap": lambda size, **options: bitsift.Bitmap(size, **options),
    "tally": lambda size, **options: bitsift.Tally(size, **options),
    # So sparse that a thousand keys are unlikely to share a cell.
    "hashed tally": lambda size, **options: bitsift.Tally.hashed(30_000_000 + size * 1000, **options),
    "bloom": lambda size, **options: bitsift.BloomFilter(size, 1e-6, **options),
    "counting": lambda size, **options: bitsift.CountingFilter(size, 1e-6, **options),
    "growing": lambda size, **options: bitsift.GrowingFilter(size // 50, 1e-6, **options),
}


@pytest.fixture(params=MAKERS)
def make(request):
    """Makes each structure in turn, with room for the integers below a size."""
    return MAKERS[request.param]


@pytest.fixture(params=[name for name in MAKERS if name != "growing"])
def make_shared(request):
    """The same for those that can be concurrent, or mapped for writing."""
    return MAKERS[request.param]

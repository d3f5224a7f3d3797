"""What the native module raises and returns."""

from typing import NamedTuple


class FormatError(ValueError):
    """A file or buffer is damaged, or is not what was asked for. The message names the cause."""


class SaturatedError(ValueError):
    """No bit or cell is empty, so there is none to claim and nothing to estimate from."""


class Stats(NamedTuple):
    """A filter's figures, measured from its cells."""

    bits: int
    k: int
    capacity: int
    """The keys that it was sized for. If it was made from bits and k, those that fill half of it."""
    promised_rate: float
    """The rate that it was sized for, or 0 if it was made from bits and k."""
    fill: float
    """The share of cells that are not empty."""
    estimated_keys: float
    """Infinite if it is saturated."""
    fp_rate: float
    """The chance, now, that a key which was never added is found."""
    past_capacity: bool
    saturated: bool


class Estimate(NamedTuple):
    """How many distinct keys a hashed tally saw, and how many exactly once, with standard errors."""

    distinct: float
    distinct_error: float
    once: float
    once_error: float

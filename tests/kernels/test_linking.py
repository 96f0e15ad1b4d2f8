"""Functions that only kernels call, and those that are compiled apart."""

import numpy as np
import pytest

from muster.kernels.apart import apart, link
from muster.kernels.compiled import entry, inner, kernel, routine


@inner
def doubled(number):
    return 2 * number


@routine
def bump(counts, index):
    counts[index] += doubled(index) + min(index, 1)


@routine
def bump_two(counts, index):
    bump(counts, index)
    bump(counts, index + 1)


@routine
def refuse(number):
    if number < 0:
        raise ValueError("it is negative")
    return number


@entry
def by_two_ways(counts):
    bump(counts, np.uint8(1))
    bump_two(counts, np.int32(1))


@kernel
def by_another_kernel(counts):
    bump_two(counts, 2)
    by_two_ways(counts)


@entry
def passes_on(number):
    return refuse(number)


@apart
def halved(number: int) -> float:
    return refuse(number) / 2


@entry
def calls_apart(number):
    return halved(number) + halved(np.uint8(1))


def test_kernels_share_functions_that_they_reach_by_several_ways():
    counts = np.zeros(4, np.int64)
    by_two_ways(counts)
    assert counts.tolist() == [0, 6, 5, 0]
    by_another_kernel(counts)
    assert counts.tolist() == [0, 12, 15, 7]


def test_a_function_is_translated_once_for_all_integers():
    @inner
    def same(number):
        return number

    @entry
    def adds():
        return same(np.uint8(200)) + same(np.int32(-1)) + same(7)

    adds._cache.load_overload = lambda *_: None  # so that it is compiled now
    assert (adds(), len(same.signatures)) == (206, 1)


def test_an_error_reaches_python():
    assert passes_on(3) == 3
    with pytest.raises(ValueError, match="it is negative"):
        passes_on(-3)


def test_a_function_that_is_compiled_apart_has_one_signature():
    link(halved, 0)
    assert calls_apart(4) == 2.5
    with pytest.raises(ValueError, match="it is negative"):
        calls_apart(-1)
    with pytest.raises(TypeError, match="other arguments"):
        link(halved, 0.5)

import copy

import numpy as np
import pytest

from muster.kernels.compiled import entry
from muster.kernels.sets import IndexSet, add, add_if, pop
from muster.kernels.structs import Struct


class Basket(Struct):
    items: IndexSet
    prices: np.ndarray
    total: float = 0.5
    is_paid: bool = False


@entry
def pay(basket):
    add(basket.items, 2)
    add_if(basket.items, 1, False)
    add_if(basket.items, 2, True)
    while basket.items.size:
        basket.total += basket.prices[1, pop(basket.items)]
    basket.is_paid = True


def test_python_and_a_kernel_see_each_others_changes():
    basket = Basket(IndexSet.below(3), np.arange(6.0).reshape(2, 3))
    basket.items.fill(np.array([0]))
    other = basket.but(total=100)
    pay(basket)
    assert (basket.total, basket.is_paid, basket.items.size) == (0.5 + 3 + 5, True, 0)
    assert (other.total, other.is_paid, other.prices) == (100, False, pytest.approx(basket.prices))


def test_an_array_with_gaps_is_refused_since_a_kernel_would_misread_it():
    with pytest.raises(ValueError, match="prices of Basket is not contiguous"):
        Basket(IndexSet.below(3), np.zeros((3, 3)).T)


@pytest.mark.parametrize("name", ["prices", "items"])
def test_what_kernels_would_go_on_reading_cannot_be_replaced(name):
    basket = Basket(IndexSet.below(3), np.zeros((2, 3)))
    with pytest.raises(AttributeError, match=f"the old {name}"):
        setattr(basket, name, copy.copy(getattr(basket, name)))
    with pytest.raises(AttributeError, match=name):
        delattr(basket, name)
    basket.prices += 1
    pay(basket)
    assert basket.total == 1.5


def test_a_deep_copy_has_arrays_of_its_own_for_kernels_too():
    basket = Basket(IndexSet.below(3), np.zeros((2, 3)))
    other = copy.deepcopy(basket)
    other.prices[:] = 4
    pay(other)
    assert (other.total, basket.total) == (4.5, 0.5)

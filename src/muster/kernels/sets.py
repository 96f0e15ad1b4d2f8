"""Small collections of numbers, for kernels."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, signed
from muster.kernels.structs import Struct


class IndexSet(Struct):
    """A set of integers below some limit, in the order in which they were added. It also serves as a stack."""

    members: Array  # the members, in its first `size` entries
    has: Array  # [limit] whether each integer is a member
    size: int = 0

    @staticmethod
    def below(limit: int) -> "IndexSet":
        return IndexSet(np.zeros(limit + 1, np.uint32), np.zeros(limit, bool))

    def fill(self, members: Array) -> None:
        """Sets the members. Any that the set already has must be among them."""
        self.members[: len(members)] = members
        self.has[members] = True
        self.size = len(members)


@inner
def add(numbers: IndexSet, number: int) -> None:
    if not numbers.has[number]:
        numbers.has[number] = True
        numbers.members[np.uint64(numbers.size)] = number
        numbers.size += 1


@inner
def add_if(numbers: IndexSet, number: int, condition: bool) -> None:
    """Adds a number if the condition holds. It has no branch, so it suits conditions that are hard to predict."""
    had = numbers.has[number]
    numbers.has[number] = had | condition
    numbers.members[np.uint64(numbers.size)] = number
    numbers.size += condition & ~had


@inner
def pop(numbers: IndexSet) -> int:
    numbers.size -= 1
    number = numbers.members[np.uint64(numbers.size)]
    numbers.has[number] = False
    return signed(number)


@inner
def clear(numbers: IndexSet) -> None:
    for index in range(numbers.size):
        numbers.has[numbers.members[index]] = False
    numbers.size = 0


@inner
def insert_sorted(numbers: Array, keys: Array, count: int, number: int, key: float) -> None:
    """Inserts a number among the first `count`, which are sorted by rising key. Both arrays need room for one more."""
    while count and keys[count - 1] > key:
        numbers[count] = numbers[count - 1]
        keys[count] = keys[count - 1]
        count -= 1
    numbers[count] = number
    keys[count] = key

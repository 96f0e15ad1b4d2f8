"""How good a plan is."""

import math
from typing import NamedTuple


class Score(NamedTuple):
    """The measures of a plan, in order of importance. Less is better. A makespan counts from the problem's origin."""

    missing: int  # the number of required tasks that are left out
    cost: float
    travel: float

    def beats(self, other: "Score", same_cost: float) -> bool:
        """Whether this score is better than `other`. Costs that are closer than `same_cost` tie."""
        if self.missing != other.missing:
            return self.missing < other.missing
        if not math.isclose(self.cost, other.cost, rel_tol=1e-14, abs_tol=same_cost):
            return self.cost < other.cost
        return self.travel < other.travel

"""What a comparison has found, in words."""

import math
from collections.abc import Mapping, Sequence

from muster.evaluation.results import Comparison

LEVEL = 0.05


def winner(comparison: Comparison, maximise: bool) -> str | None:
    """The better of the two, if the difference is significant."""
    if math.isnan(comparison.p_value) or comparison.p_value >= LEVEL:
        return None
    return comparison.method if (comparison.difference > 0) == maximise else comparison.baseline


def best_of(means: Mapping[str, float], maximise: bool) -> list[str]:
    """Several, if they tie. None, if there is nothing to compare."""
    best = (max if maximise else min)(means.values(), default=0)
    return [label for label, mean in means.items() if math.isclose(mean, best)] if len(means) > 1 else []


def findings(means: Mapping[str, float], comparisons: Sequence[Comparison], metric: str, maximise: bool) -> str:
    sentences = [f"{'Higher' if maximise else 'Lower'} {metric} is better."]
    if not (best := best_of(means, maximise)):
        return sentences[0]
    sentences.append(f"{', '.join(best)} {'tie for the best mean' if best[1:] else 'has the best mean'}.")
    tests = {
        each.baseline if each.method == best[0] else each.method: each
        for each in comparisons
        if best[0] in (each.method, each.baseline) and not math.isnan(each.p_value)
    }
    beaten = [label for label, test in tests.items() if winner(test, maximise) == best[0]]
    groups = {
        f"is significantly better (p < {LEVEL}) than": beaten,
        "is not significantly better than": [label for label in tests if label not in beaten],
        "was not tested against": [label for label in means if label not in (*tests, best[0])],
    }
    subject = best[0] if best[1:] else "It"
    return " ".join(
        [*sentences, *(f"{subject} {words} {'; '.join(group)}." for words, group in groups.items() if group)]
    )

"""Puts the result of a comparison into words."""

from collections.abc import Mapping, Sequence

from muster.evaluation.results import Comparison
from muster.evaluation.unfinished_work import Episodes, best_of, caveat

LEVEL = 0.05  # the significance level


def winner(comparison: Comparison, maximise: bool) -> str | None:
    """Returns the better of the two methods, or None if the difference is not significant."""
    if comparison.caveat or comparison.p_value >= LEVEL:
        return None
    return comparison.method if (comparison.difference > 0) == maximise else comparison.baseline


def findings(methods: Mapping[str, Episodes], comparisons: Sequence[Comparison], metric: str, maximise: bool) -> str:
    """Returns a few sentences that say which method is best, and which others it beats significantly."""
    sentences = [f"{'Higher' if maximise else 'Lower'} {metric} is better."]
    if not (best := best_of(methods, metric, maximise)):
        return sentences[0]
    caveats = {label: caveat(methods[best[0]], other, metric) for label, other in methods.items() if label != best[0]}
    if any(caveats.values()):
        sentences.append(f"Where work is left undone, {metric} cannot rank methods, and the work done does.")
    if all(caveats.values()):
        sentences.append(f"{', '.join(best)} {'tie for' if best[1:] else 'does'} the most work.")
    else:
        among = " of those that do as much" if any(caveats.values()) else ""
        sentences.append(f"{', '.join(best)} {'tie for' if best[1:] else 'has'} the best mean{among}.")
    tests = {
        each.baseline if each.method == best[0] else each.method: each
        for each in comparisons
        if best[0] in (each.method, each.baseline) and not each.caveat
    }
    beaten = [label for label, test in tests.items() if winner(test, maximise) == best[0]]
    groups = {
        f"is significantly better (p < {LEVEL}) than": beaten,
        "is not significantly better than": [label for label in tests if label not in beaten],
        "was not tested against": [label for label in methods if label not in (*tests, best[0])],
    }
    subject = best[0] if best[1:] else "It"
    return " ".join(
        [*sentences, *(f"{subject} {words} {'; '.join(group)}." for words, group in groups.items() if group)]
    )

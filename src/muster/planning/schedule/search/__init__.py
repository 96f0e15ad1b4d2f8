"""The general search, by routes: ruin and recreate under simulated annealing, for any objective and all the rules.

A plan is a route for each robot. Every stop keeps its earliest start and its latest finish, so whether a task fits into
a gap is one comparison, and a change costs only as much as the times that it moves.

Begin with `annealing.py`, the compiled loop, and `iteration.py`, the steps of one iteration on a `Trial` (`trial.py`).
`ruin.py` and `removal.py` take tasks out. `insertion.py` puts them back, with the help of `gaps.py`, `offers.py` and
`teams.py`. `timing.py` keeps the times up to date, and `settling.py` checks the result. On the Python side,
`construction.py` builds the first plan, `chain.py` drives one annealing run, `cooling.py` drives several, and
`finishing.py` tidies up.
"""

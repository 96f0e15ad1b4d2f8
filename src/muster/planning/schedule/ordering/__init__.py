"""The search for the least makespan, when every task is to be done and nothing has a latest time.

A plan is then one order of all tasks and a team for each. Any such plan is legal, and two passes over the order price
every insertion at once. This search knows only skills, releases and precedence, and gets no other rule.

Begin with `relaxation.py`, which says when to use it, and `annealing.py`, its loop. `solution.py` has the plan,
`passes.py` times it, and `insertion.py` puts a task back. `construction.py` and `dispatching.py` build the first plan.
"""

"""A day under way. Its state is a function of the scenario, the reports, the orders and the time.

Begin with `events.py` (what is reported), `orders.py` (what the robots were told), and `state.py` with `tracks.py`
(what is known at one moment). `ledger.py` keeps the events and orders, and plays them in the order of their times. For
each report, `reports.py` and `movement.py` infer what must have happened since the last one, and `effects/` applies it.
`replanning.py` turns an old plan and a log into the history that a new plan starts from.
"""

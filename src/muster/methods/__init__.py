"""The methods that turn a scenario into a plan: rules, policies and planners, behind one protocol.

Begin with `method.py`, which defines the protocol, and `registry.py`, which finds a method by its name. `players.py`
has the rules and policies, which play a simulator turn by turn. `lookahead.py`, `central.py` and `exported.py` build on
it. `planners.py` has the base class of the planners in `schedules.py` and `deliveries.py`.
"""

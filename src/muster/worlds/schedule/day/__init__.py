"""The engine that plays a schedule as a day: time passes, tasks come in, work overruns and robots break down.

Begin with `tables.py` for the arrays, `kernel.py` for the event loop, and `events.py` for who decides when. They build
on `moving.py`, `teams.py`, `charging.py` and `options.py`. `engine.py` puts all this behind the contract, with
`features.py` for a robot's observation and `state.py` for the critic's. `packing.py` and `generator.py` fill the tables
from scenarios and at random, and `live_tables.py` fills them from a real day, for the dispatcher.
"""

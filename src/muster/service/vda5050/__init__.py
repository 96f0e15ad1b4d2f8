"""Drives real robots by VDA 5050, over MQTT. It translates, and leaves every choice to the dispatcher.

Begin with `link.py`, whose one thread joins the broker (`broker.py`) to the service's desk. It reads each robot's state
(`receiving.py`, `states.py`), and a `Vehicle` (`vehicle.py`) follows that robot along its path, or finds it anew
(`locating.py`). `starting.py` begins the work at a stop, and `jobs.py` follows it. `outages.py` takes robots out and
back, and `reports.py` tells the dispatcher. Before an order goes out (`sending.py`, `messages.py`), `memory.py` has it
on the disk.

As in the standard, an order's *base* is its released nodes, and its *horizon* the nodes beyond them.
"""

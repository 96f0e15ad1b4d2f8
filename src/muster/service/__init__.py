"""The dispatcher as a service over HTTP, with a live board for the office and a page for each crew.

Begin with `desk.py`. Its one thread puts all lines to the dispatcher, and posts the answers in `bulletin.py`. From
there `routes.py` answers every read at once. `guard.py` and `crews.py` decide who may ask, and `server.py` listens.

`board.py` makes the board's data, and `calls.py` keeps the list of customers to ring. The robots can be simulated
(`simulated.py`) or real (`vda5050`).
"""

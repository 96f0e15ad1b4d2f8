"""The dispatcher as a service over HTTP, with its board.

Begin with `desk.py`. Its one thread puts all lines to the dispatcher, and posts the answers in `bulletin.py`.
From there `routes.py` answers every read at once. `guard.py` decides who may ask, and `server.py` listens.
"""

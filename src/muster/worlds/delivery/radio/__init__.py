"""Deliveries over a radio, where each robot knows only what it has sensed and heard.

Begin with `tables.py`, and then `kernel.py`, which gives each robot its time slot in a step. In its slot a robot
updates its beliefs (`beliefs.py`), may decide, and may broadcast (`sending.py`, `messages.py`, `channel.py`). For a
decision, `views.py` turns the robot's beliefs into an ordinary episode. All features, rules and markets read that, and
not the truth. `onboard.py` runs the same kernels on a real robot.
"""

"""Live traffic control on a layout. Planned times will not hold, so it keeps only the order of visits to each node.

Begin with `control.py`. For each line it finds the robots (`whereabouts.py`), times their old paths anew
(`courses.py`), decides who sets off (`goals.py`), gives those a new path (`steering.py`), and releases the nodes whose
turn has come (`releasing.py`). `blockages.py` finds what is in the way for good, and `refuelling.py` sends low robots
to charge.

For real robots, `signals.py` takes the releasing over, and does it between two lines. `simulated.py` plays a whole day,
for the method `replan`.
"""

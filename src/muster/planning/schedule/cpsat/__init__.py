"""`exact`: a model for CP-SAT, with a circuit for each robot.

The solver works in whole numbers. Everything is rounded so that it allows more, never less: its bound is then true.
"""

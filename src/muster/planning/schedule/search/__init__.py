"""The search for any objective, under all the rules.

A plan is a route for each robot. Every stop keeps its earliest start and its latest finish, so whether a task fits
into a gap is one comparison, and a change costs only as much as the times that it moves.
"""

"""The search of the delivery world.

A plan is a list of meetings. Each is a task, a team that covers its needs, and what each member loads on the way.
Robots attend their meetings in the order of the list, so no plan can deadlock.
"""

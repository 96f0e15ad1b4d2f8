"""The search for the least makespan, when every task is to be done and nothing has a latest time.

A plan is then one order of all tasks and a team for each. Any such plan is legal, and two passes over the order price
every insertion at once. It knows only skills, releases and precedence, and gets no other rule.
"""

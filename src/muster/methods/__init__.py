"""What turns a scenario into a plan: rules, policies and planners, behind one protocol."""

"""What users write and get, in plain Python: each kind's scenario, plan, checker and timeline."""

"""Those who say where the robots of a schedule go next: the search, or a rule or a policy."""

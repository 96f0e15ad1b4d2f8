"""The planners, and what they share: budgets, scores and chains."""

"""Every task is known in advance and needs a whole team at once. The last robot should be home early."""

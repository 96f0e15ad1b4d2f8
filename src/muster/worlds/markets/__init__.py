"""The rivals that allocate by bids: `auction`, `cbba` and `hungarian`. They know no world, only a market."""

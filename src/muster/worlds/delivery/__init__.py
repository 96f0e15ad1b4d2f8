"""A mixed fleet carries goods from depots to sites that need a team."""

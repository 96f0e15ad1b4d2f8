"""A day under way. Its state is a function of the scenario, the reports, the orders and the time: see `ledger`."""

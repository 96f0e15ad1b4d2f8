"""Teams of robots at tasks of fixed durations."""

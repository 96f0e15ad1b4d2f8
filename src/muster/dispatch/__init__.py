"""Running a fleet: reports come in, and each robot is told where to go next."""

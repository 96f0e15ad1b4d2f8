"""Running a day: facts come in, and each robot is told where to go next. The dispatcher and `replan` share this."""

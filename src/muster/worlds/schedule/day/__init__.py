"""A schedule played as its day goes: time passes, tasks come in, work overruns and robots break down."""

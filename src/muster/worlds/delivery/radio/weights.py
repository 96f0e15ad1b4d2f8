"""The weights of the rules where a radio loses messages, as benchmarks/tune_rules.py found them under blackouts."""

DISPATCH_WEIGHTS = {
    "travel": -5.64,
    "is_depot": 0.73,
    "is_current": 0.44,
    "onward": -7.63,
    "left": -0.55,
    "members": 1.06,
    "wait": 0.62,
    "brings": 8.05,
    "finishes": 3.48,
    "closes": 2.91,
    "opens": 0.84,
    "remaining": -4.58,
    "committed": 2.75,
    "here": -1.8,
    "is_covered": -2.18,
    "help_time": -1.26,
    "uncovered": -2.04,
    "rank": 2.75,
    "was_last": 2.15,
}
# Each term has its weights in `auction`, `cbba`, `hungarian` and `bundles`, in that order.
BID_WEIGHTS = {
    "arrival": (-2.4, -3.28, -1.87, -3.24),
    "wait": (-0.62, 1.01, 0.22, -1.19),
    "delay": (-0.61, -0.76, -1.55, -0.22),
    "closes": (1.64, 1.77, 2.44, 0.74),
    "remaining": (-3.84, -6.34, -5.86, -3.43),
    "completes": (2.94, 2.5, 2.86, 3.03),
    "joins": (3.84, 2.51, 2.86, 2.25),
    "brings": (5.96, 9.99, 7.95, 7.63),
    "finishes": (2.09, 4.32, 2.05, 1.54),
    "duration": (-4.97, -5.63, -5.26, -6.45),
}

"""The weights of the rules where a radio loses messages, as benchmarks/tune_rules.py found them under blackouts."""

DISPATCH_WEIGHTS = {
    "travel": -5.68,
    "is_depot": 0.03,
    "is_current": 1.15,
    "onward": -4.94,
    "left": -1.08,
    "members": 0.39,
    "wait": 1.25,
    "brings": 6.45,
    "finishes": 3.86,
    "closes": 3.57,
    "opens": 1.39,
    "remaining": -5.27,
    "committed": 0.27,
    "here": -1.35,
    "is_covered": -1.08,
    "help_time": -2.61,
    "uncovered": -1.53,
    "rank": 1.93,
    "was_last": -0.66,
}
# Of `auction`, `cbba`, `hungarian` and `bundles`.
BID_WEIGHTS = {
    "arrival": (-2.52, -2.62, -2.86, -2.52),
    "wait": (-1.48, -1.32, -0.9, -1.48),
    "delay": (-0.38, -0.74, -0.48, -0.38),
    "closes": (0.35, 0.8, 0.4, 0.35),
    "remaining": (-2.42, -4.0, -3.6, -2.42),
    "completes": (2.12, 2.07, 1.49, 2.12),
    "joins": (1.82, 1.56, 1.29, 1.82),
    "brings": (5.97, 7.33, 6.77, 5.97),
    "finishes": (1.45, 2.84, 1.84, 1.45),
    "duration": (-1.59, -3.38, -2.47, -1.59),
}

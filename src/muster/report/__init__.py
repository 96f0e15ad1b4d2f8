"""Pictures, replays and reports."""

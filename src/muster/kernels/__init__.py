"""What all compiled code shares: decorators, the cache on disk and random streams."""

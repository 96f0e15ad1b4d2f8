"""A fleet outside the dispatcher, which follows its orders and misbehaves."""

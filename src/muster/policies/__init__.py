"""Networks. They know entity tables, but no world's rules."""

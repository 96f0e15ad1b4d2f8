"""Methods on a real fleet."""

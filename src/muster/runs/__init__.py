"""Configs, run folders and checkpoints."""

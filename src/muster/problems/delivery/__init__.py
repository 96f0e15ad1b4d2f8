"""Goods from depots to sites."""

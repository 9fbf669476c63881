"""Readings that carry no flag but cannot be trusted."""

"""Invertible changes of a series that make it easier to model: cycles, daylight, directions and skew."""

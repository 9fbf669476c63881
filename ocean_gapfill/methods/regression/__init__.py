"""Regression on the other series, before and after each instant, with errors that last: the method for long outages."""

from ocean_gapfill.methods.regression.method import FittedRegression, Regression, joint_anomalies

__all__ = ["FittedRegression", "Regression", "joint_anomalies"]

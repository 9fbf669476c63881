"""Methods fitted to a panel, blended and calibrated on values hidden from it."""

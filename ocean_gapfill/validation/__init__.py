"""Which known values to hide, and the criteria by which their estimates are judged."""

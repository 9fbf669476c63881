"""When each series is due: its rates, its schedule, and its time axis with the absent rows added."""

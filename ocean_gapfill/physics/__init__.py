"""What is physically possible: bounds, ties between variables, profiles, and which series share an instrument."""

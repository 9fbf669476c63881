"""What is physically possible: bounds, and ties between variables."""

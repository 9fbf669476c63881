"""What a Dataset means: its time, layout, variables, units and flags, by CF's and providers' conventions."""

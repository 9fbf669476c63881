"""Information flow, with one step of memory or many, and the seeded BIC search that both networks share."""

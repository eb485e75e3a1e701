"""Which card lies there? The pile of turned cards beside the board."""

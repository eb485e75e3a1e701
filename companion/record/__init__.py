"""The append-only log of each game, its pictures and its reports."""

"""Readings over time, and taps, become events; the game is the fold of its events."""

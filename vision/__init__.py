"""Frames in, readings out. Knows no rules."""

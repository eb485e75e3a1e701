"""Errors, files and names that every layer needs. Standard library only."""

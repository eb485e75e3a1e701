"""The game and the people at the table."""

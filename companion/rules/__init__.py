"""The rules of the race. Pure: a position and a card give a ruling. Standard library only."""

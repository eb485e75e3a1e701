"""What is on the board? Rings and pawns, and whose they are."""

"""Photo of a blank card in, board out; the board file; the printable kit."""

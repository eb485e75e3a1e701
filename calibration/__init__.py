"""Photo of a postcard in, board out; the board file; the printable kit."""

"""Where is the board? Finding it in a frame, and following it from one frame to the next."""

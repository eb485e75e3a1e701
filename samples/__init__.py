"""The stand-in board and the recorded game that ship with cakecam."""

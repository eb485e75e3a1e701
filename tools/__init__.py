"""What developers run and no player does: the studio, the simulator, training and measuring."""

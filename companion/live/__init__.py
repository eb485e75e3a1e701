"""A game at a running table: the pipeline, the camera that feeds it, and what screens see of it."""

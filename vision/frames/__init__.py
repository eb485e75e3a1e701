"""Where do frames come from? Cameras, streams, videos and photos."""

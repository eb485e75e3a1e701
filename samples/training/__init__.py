"""Makes the two networks in vision/models. See docs/architecture.md."""

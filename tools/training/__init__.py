"""Makes the two networks in vision/networks/models. See docs/architecture.md."""

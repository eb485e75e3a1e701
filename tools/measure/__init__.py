"""Measure the product on invented cards that no network was trained on: python -m tools.measure --help."""

"""The names that the networks know, in the order of their outputs."""

COLOUR_NAMES = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white")
KIND_NAMES = ("circle", "flower", "heart", "butterfly")
DECK_SIZE = 12

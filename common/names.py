"""What both the rules and vision know of the game. Names are in the order of the networks' outputs."""

COLOUR_NAMES = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white")
KIND_NAMES = ("circle", "flower", "heart", "butterfly")
DECK_SIZE, PAWNS_EACH = 12, 4

"""A generator of cards, tables, ink, pawns, hands and cameras. It shares no drawing code with the product.

Lengths are pixels of the card's picture, colours are BGR from 0 to 1, and every choice comes from a seeded generator.
"""

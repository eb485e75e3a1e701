"""Birthday parties without pixels, to measure the referee on thousands of games: python -m tools.simulator --help.

It plays by the studio's oracle. Its rates are its own, drawn anew for each table; it reads none of the tracker's.
"""

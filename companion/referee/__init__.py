"""Multi-hypothesis tracking of a game: observations over time become events, questions and a trace.

evidence    an observation of the board, as log-likelihoods
cues        an observation of a card, weighed by the trust that its cues have earned at this table
behaviour   what a table may do next, and how likely that is
tracker     a beam of hypotheses, each a history with a log-probability
policy      the beam -> wait, commit, ask or accuse
telling     a history -> the events that bring the record up to it
"""

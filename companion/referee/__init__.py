"""The referee: a hidden semi-Markov model of the table turns observations into events and questions.

docs/architecture.md states the model, and says what each module does.
"""

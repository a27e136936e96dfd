"""Honest scores: the whole procedure is run again without the rows that score it."""

"""Each figure draws one of the study's tables on a Matplotlib axis."""

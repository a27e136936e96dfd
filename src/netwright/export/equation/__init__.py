"""The model as a formula to print, in plain text and in LaTeX."""

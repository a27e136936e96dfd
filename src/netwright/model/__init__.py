"""A fitted model as data: a list of steps, run with NumPy alone."""

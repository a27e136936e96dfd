"""Steps that bring inputs and targets to the scale of a network, learned from training rows only."""

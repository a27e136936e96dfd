"""A model as a file for another program. Each format translates the steps of one plan."""

"""A look at a table before any training: its columns, its faults, and how large a network its rows support."""

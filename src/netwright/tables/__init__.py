"""From files, data frames and arrays to the numbers and category codes that a model takes."""

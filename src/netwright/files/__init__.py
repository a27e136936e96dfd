"""Tables in files: from bytes to named columns of cells, and back to CSV."""

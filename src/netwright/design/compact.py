PRINTABLE=500
def design_compact(): pass

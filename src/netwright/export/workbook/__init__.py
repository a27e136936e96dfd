"""The Excel export: live formulas, and no macros."""

"""The report: one study of a model, as tables, figures and a page."""

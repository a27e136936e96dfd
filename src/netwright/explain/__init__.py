"""Why a model answers as it does, and what would change that. All of it is tables of numbers."""

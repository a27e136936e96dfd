"""From a dataset to a model: one network as the user specifies it, or a committee designed automatically."""

"""Judge a model on cases whose answer is known, beside findings multiplied as independent."""

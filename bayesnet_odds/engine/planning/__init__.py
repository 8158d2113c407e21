"""Which products to take, in what order, and where to split a batch."""

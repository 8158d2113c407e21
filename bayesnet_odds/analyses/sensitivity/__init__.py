"""How far the weight moves when one number of the model does."""

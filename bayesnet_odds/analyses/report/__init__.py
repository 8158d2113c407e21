"""What a report or a drawing shows beside the decomposition itself."""

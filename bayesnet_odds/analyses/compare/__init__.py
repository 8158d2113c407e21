"""Two models of one case: what differs, and how much each difference matters."""

"""What the analyses share: the joint probabilities of a case, its subsets, and d-separation."""

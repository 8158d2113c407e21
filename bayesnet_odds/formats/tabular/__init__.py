"""Tables of cases, from frames and from files as people save them."""

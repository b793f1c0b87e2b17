"""A judge at work: its opinions on a pair, and the ruling that comes of them."""

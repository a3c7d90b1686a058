"""Tasks packed into arrays, their cache, and sampling episodes from them."""

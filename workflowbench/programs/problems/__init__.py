"""Problem sets: their files, and sampling from them."""

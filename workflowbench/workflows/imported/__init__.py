"""Tasks on a user's own tools: read from a file of reference plans, or grown from the catalog."""

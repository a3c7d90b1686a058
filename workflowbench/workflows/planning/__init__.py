"""Writing a plan for a request, from what retrieval finds in a whole catalog."""

"""From a request in words to a workflow: reading it, matching tools, and searching for a plan."""

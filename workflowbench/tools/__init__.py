"""Tools, catalogs and retrieval."""

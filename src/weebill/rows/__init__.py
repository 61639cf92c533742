"""Questions over many rows. The model names the query, and Python works it out."""

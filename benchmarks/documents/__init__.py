"""Questions over documents that other people wrote."""

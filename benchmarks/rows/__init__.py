"""Questions over results of many rows. The rows are generated, the questions model-written."""

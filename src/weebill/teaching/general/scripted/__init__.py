"""Applications whose requests are written out whole, as people put them."""

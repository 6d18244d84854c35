"""Rules under limits on the real datasets, and how often they break them."""

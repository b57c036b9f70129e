"""Searches for settings. Each minimises over the unit cube through the interface in `base`."""

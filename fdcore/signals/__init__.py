"""Signals, units, spectra, quality checks and the simulator."""

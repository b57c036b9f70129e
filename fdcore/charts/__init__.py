"""Data in, figure out. Colours are chosen to read on light and dark backgrounds alike."""

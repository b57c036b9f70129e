"""Pieces that the pages are built from. The scripts one folder up are the pages."""

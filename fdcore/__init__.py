"""Vibration diagnosis for plant maintenance teams."""

"""Telling people and other systems of alarms, by webhook or e-mail."""

"""Slow work, queued in the store and run by a worker process."""

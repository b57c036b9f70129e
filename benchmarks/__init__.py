"""Measurements on real and simulated recordings. Run one as `python -m benchmarks.NAME`; see docs/benchmarks.md."""

"""Documents to print or pass on: the plant's report, a machine's report and the work list."""

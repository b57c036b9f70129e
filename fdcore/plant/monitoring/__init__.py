"""Health over time in a workspace: histories, alarms, repairs, limits and trends."""

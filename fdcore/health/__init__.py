"""Health over time: baselines, alarms and forecasts. Nothing here knows of the store."""

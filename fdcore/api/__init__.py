"""The HTTP API for sensors and other systems. It is mounted in the dashboard's server, and always needs a token."""

from fdcore.api.service import api_routes, keep_sending

__all__ = ["api_routes", "keep_sending"]

"""What counts as this computer."""

from ipaddress import ip_address


def is_loopback(host: str | None) -> bool:
    """True for `localhost` and loopback addresses. No name is looked up, since DNS can be made to lie."""
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return (host or "").lower() == "localhost"

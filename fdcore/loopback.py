"""What counts as this computer."""

from ipaddress import ip_address

# The variable in which `fdcore app` tells the dashboard the names that other computers may reach it by.
PUBLIC_NAMES = "FDCORE_PUBLIC_NAMES"


def is_loopback(host: str | None) -> bool:
    """True for `localhost` and loopback addresses. No name is looked up, since DNS can be made to lie."""
    try:
        address = ip_address(host or "")
    except ValueError:
        return (host or "").lower() == "localhost"
    # A server that listens on :: sees IPv4 senders in this form.
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_address(host: str | None) -> bool:
    try:
        ip_address(host or "")
    except ValueError:
        return False
    return True

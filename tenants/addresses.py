"""Which addresses a tenant's URL may reach."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from django.conf import settings

_NAT64 = IPv6Network("64:ff9b::/96")


def is_public(address: str) -> bool:
    ip = _unwrapped(address)
    site_local = isinstance(ip, IPv6Address) and ip.is_site_local
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or site_local)


def is_permitted(address: str) -> bool:
    networks = _networks(tuple(settings.OUTBOUND_ALLOW))
    return is_public(address) or any(_unwrapped(address) in network for network in networks)


def is_listed(host: str, port: int | None, entries: tuple[str, ...]) -> bool:
    """Whether `entries` holds this host by name, alone or with this port."""
    names = {host, f"{host}:{port}", f"[{host}]", f"[{host}]:{port}"}
    return any(entry.lower() in names for entry in entries)


def _unwrapped(address: str) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip
    return IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour or ip


@lru_cache(maxsize=4)
def _networks(entries: tuple[str, ...]) -> list[IPv4Network | IPv6Network]:
    networks = []
    for entry in entries:
        try:
            networks.append(ip_network(entry, strict=False))
        except ValueError:
            continue  # A host name, which `is_listed` covers.
    return networks

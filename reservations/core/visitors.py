"""The client IP address of a request, behind any trusted proxies."""

import ipaddress
import logging
import re

from django.conf import settings
from django.http import HttpRequest

logger = logging.getLogger(__name__)

# One subscriber commonly gets a /56, and may use any address in it.
IPV6_PREFIX = 56
# Some proxies add the port: 203.0.113.7:4711 or [2001:db8::7]:4711.
_WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")


def visitor_of(request: HttpRequest) -> str:
    """Return the client's IPv4 address or IPv6 network, or "unknown".

    Each trusted proxy appends its peer to X-Forwarded-For. Whatever comes before that may be forged.
    """
    forwarded = [hop.strip() for hop in request.headers.get("X-Forwarded-For", "").split(",") if hop.strip()]
    if len(forwarded) < settings.TRUSTED_PROXIES:
        logger.warning(
            "X-Forwarded-For names fewer hops than YADO_TRUSTED_PROXIES. Check the proxy's set-up."
        )
    hops = [*forwarded, request.META.get("REMOTE_ADDR", "")]
    hop: str = hops[-1 - settings.TRUSTED_PROXIES :][0]
    if match := _WITH_PORT.fullmatch(hop):
        hop = match[1] or match[2]
    try:
        address = ipaddress.ip_address(hop)
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), IPV6_PREFIX), strict=False))

"""Whose program is at the other end of a connection. Everyone who is logged in can reach 127.0.0.1."""

import os
import socket
import sys
from pathlib import Path

_TABLES = {Path("/proc/net/tcp"): "", Path("/proc/net/tcp6"): "::ffff:"}
_LOCAL, _REMOTE, _OWNER = 1, 2, 7  # columns


def is_another_users(client: tuple[str, int], server: tuple[str, int]) -> bool:
    """Only Linux tells. The administrator can read the files anyway, and relays a browser from outside a WSL."""
    return sys.platform == "linux" and not owners(client, server) <= {0, os.geteuid()}


def owners(client: tuple[str, int], server: tuple[str, int]) -> set[int]:
    found = set()
    for table, prefix in _TABLES.items():
        ends = [_spelled(prefix + host, port) for host, port in (client, server)]
        rows = map(str.split, table.read_text().splitlines() if table.exists() else [])
        found |= {int(row[_OWNER]) for row in rows if [row[_LOCAL], row[_REMOTE]] == ends}
    return found


def _spelled(host: str, port: int) -> str:
    packed = socket.inet_pton(socket.AF_INET6 if ":" in host else socket.AF_INET, host)
    return "".join(f"{word:08X}" for word in memoryview(packed).cast("I")) + f":{port:04X}"

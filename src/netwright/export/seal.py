"""A checksum within each exported file, by which a later export knows that nobody has added work to it."""

import re
import zlib

UNSEALED = "checksum 00000000"


def sealed(content: bytes) -> bytes:
    return content.replace(UNSEALED.encode(), f"checksum {zlib.crc32(content):08x}".encode(), 1)


def is_untouched(content: bytes) -> bool:
    unsealed, found = re.subn(rb"checksum [0-9a-f]{8}", UNSEALED.encode(), content, count=1)
    return bool(found) and sealed(unsealed) == content

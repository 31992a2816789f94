"""Reads textual IR, and writes the contents of the blob in the global that the argument names."""

import re
import struct
import sys

# The magic, the size and the checksum, as in runtime/format/Fatbin.cpp.
HEADER = struct.Struct("<16sQQ")

text = re.search(rf'^@{sys.argv[1]} = .*? c"([^"]*)"', sys.stdin.read(), re.MULTILINE)[1]
blob = re.sub(
    r"\\(\\|[0-9A-F]{2})",
    lambda escape: "\\" if escape[1] == "\\" else chr(int(escape[1], 16)),
    text,
).encode("latin-1")
_, size, _ = HEADER.unpack_from(blob)
sys.stdout.buffer.write(blob[HEADER.size :][:size])

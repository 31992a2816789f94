"""Lists the device images in a program or a library, one on each line, as in `sm_90.ptx`."""

import re
import struct
import sys
from pathlib import Path

# The headers are those of runtime/format/FatbinLayout.h. A fatbin starts with its magic, its
# version and the size of its header.
START = struct.pack("<IHH", 0xBA55ED50, 1, 16)
ENTRY = struct.Struct("<H2xIQ12xI")
KINDS = {1: "ptx", 2: "cubin"}

data = Path(sys.argv[1]).read_bytes()
for fatbin in re.finditer(re.escape(START), data):
    at = fatbin.start() + 16
    end = at + struct.unpack_from("<Q", data, fatbin.end())[0]
    while at < end:
        kind, header_size, image_size, architecture = ENTRY.unpack_from(data, at)
        print(f"sm_{architecture}.{KINDS[kind]}")
        at += header_size + image_size

"""Reads a manifest, and prints it as the host's annotation for the architecture in the argument.

The plugin does the same with the manifests that it finds in a fatbin. The output can be appended
to a module that does not use the architecture's number for a metadata node.
"""

import sys

architecture = int(sys.argv[1])
escaped = "".join(f"\\{byte:02X}" for byte in sys.stdin.buffer.read())
print(f"!ferry.manifests = !{{!{architecture}}}")
print(f'!{architecture} = !{{!"architecture", i64 {architecture}, !"bytes", !"{escaped}"}}')

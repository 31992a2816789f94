"""Commands for tests that need no CUDA header, which is most of the cost of a small file."""

from pathlib import Path

inputs = Path(config.test_source_root, "clang-plugin/Inputs")
# These come first, so that lit goes on to expand the substitutions inside them.
config.substitutions[:0] = [
    ("%{verify}", "%{minimal} -fsyntax-only -Xclang -verify"),
    ("%{minimal}", f"%{{ferry}} -nocudainc -I{inputs} -include minimal-cuda.h"),
]

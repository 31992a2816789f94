# clangd loads no plugin. Copy this to .clangd in your project, and kernels may name host code.
If:
  PathMatch: .*\.cuh?
CompileFlags:
  # The first is Clang's own switch for letting device code name host functions and variables.
  Add: [-Xclang, --hipstdpar, -Wno-unknown-attributes]

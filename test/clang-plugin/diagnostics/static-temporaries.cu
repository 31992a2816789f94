// A temporary is found by the name of the static local that is bound to it.
// RUN: %{minimal} --cuda-device-only -S -emit-llvm -fplugin-arg-ferry-annotate-only %s -o %t.ll -Xclang -verify

int twice(int Index) {
  {
    // expected-error@+1 {{a kernel reads the temporary that 'Value' is bound to, but the function has another static local of that name}}
    static int &&Value = 1;
    Index += Value;
  }
  // These must be accepted: a constant, and a name of its own.
  static const int &Value = 2;
  static int &&Other = 3;
  return Index + Value + Other;
}

__global__ void kernel(int *Out) { *Out = twice(*Out); }

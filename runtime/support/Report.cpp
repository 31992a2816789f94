//===- Report.cpp - What the runtime prints -------------------------------===//

#include "runtime/support/Report.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

using namespace ferry;

void rt::say(const std::string &Message) {
  std::fprintf(stderr, "ferry: %s\n", Message.c_str());
}

bool rt::isEnabled(const char *Name) {
  const char *Value = std::getenv(Name);
  return Value && *Value && std::strcmp(Value, "0") != 0;
}

bool rt::isTracing() {
  static const bool Tracing = isEnabled("FERRY_TRACE");
  return Tracing;
}

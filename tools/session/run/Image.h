//===- Image.h - Pixels as a PNG file ---------------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_IMAGE_H
#define FERRY_TOOLS_SESSION_RUN_IMAGE_H

#include <string>

namespace ferry::repl {

/// \p Pixels are rows of a red, a green and a blue byte.
std::string encodePNG(const unsigned char *Pixels, unsigned Width,
                      unsigned Height);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_IMAGE_H

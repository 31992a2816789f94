//===- ThreadingQueries.h - A device is never single-threaded ---*- C++ -*-===//

#ifndef FERRY_PASSES_PREPARE_THREADINGQUERIES_H
#define FERRY_PASSES_PREPARE_THREADINGQUERIES_H

#include "llvm-passes/Metadata.h"

namespace ferry {

/// Makes the C and C++ libraries find that the program has several threads.
void answerThreadingQueries(llvm::Module &M, Annotations &Notes);

} // namespace ferry

#endif // FERRY_PASSES_PREPARE_THREADINGQUERIES_H

//===- Passes.h - Ferry's passes, and their order ---------------*- C++ -*-===//

#ifndef FERRY_PASSES_PASSES_H
#define FERRY_PASSES_PASSES_H

#include "llvm-passes/Metadata.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
class TargetMachine;
} // namespace llvm

namespace ferry {

/// A step that works from the plugin's annotations, and keeps them up to date.
/// It returns false once it has reported an error.
using AnnotatedStep = bool(llvm::Module &, Annotations &);

/// ferry-overlays: puts each overlay in its original's place.
AnnotatedStep substituteOverlays;
/// ferry-library: supplies the C library, and traps for throw and abort.
AnnotatedStep linkDeviceLibrary;
/// ferry-validate: refuses what the device cannot run, unless it is dead code.
AnnotatedStep validateDeviceCode;
/// ferry-inline: acts on [[ferry::inline]] and [[ferry::forceinline]].
AnnotatedStep inlineEarly;
/// ferry-constants: keeps constant memory for what belongs there.
AnnotatedStep placeConstants;
/// ferry-globals: gives kernels the host data that they read.
AnnotatedStep captureHostData;
/// ferry-launches: in host code, sends launches through the runtime.
AnnotatedStep interceptLaunches;

/// The part of linkDeviceLibrary() that links what \p M needs of libdevice.
bool linkLibdevice(llvm::Module &M, llvm::StringRef Path);
/// Leaves only the declarations. Clang has upgraded the IR of libdevice, and
/// libNVVM generates better code from its own copy.
void unlinkLibdevice(llvm::Module &M, llvm::StringRef Path);

/// ferry-library-late: supplies the calls that linkDeviceLibrary() left for the
/// optimizer to fold, and that it did not. \returns whether it has added
/// anything.
bool linkDeviceLibraryLate(llvm::Module &M);

/// ferry-table-reads: keeps divergent reads of the frame off `ld.param`.
bool protectTableReads(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
/// The same for code that is not optimized: it hides each table in the frame.
void hideTables(llvm::Module &M);
/// ferry-dispatch-loads: loads once what each overrider of a call loads.
bool hoistDispatchLoads(llvm::Module &M);
/// The same for a module that has no code table.
bool hoistLoadsOfAllDispatches(llvm::Module &M);
/// ferry-stderr: defines the function through which kernels print to stderr.
bool supplyErrorOutput(llvm::Module &M);
/// ferry-set-up: adds the kernel through which the runtime sets the variables
/// that ferry-stderr and ferry-recursion read.
bool addSetUpKernel(llvm::Module &M);
/// ferry-names: renames the symbols that PTX cannot spell.
bool escapeNames(llvm::Module &M);
/// ferry-recursion: keeps recursive functions from wrong results, and from
/// overflowing the stack unnoticed.
bool guardRecursion(llvm::Module &M);
/// Whether guardRecursion() may find something to guard.
bool mayRecurse(const llvm::Module &M);
/// ferry-embed-bitcode: stores the module in itself, for the simulator.
bool embedBitcode(llvm::Module &M);
/// Asks for that. It has to come before the optimizer.
void requestBitcode(llvm::Module &M);
/// ferry-reconverge: gathers a warp's threads when they leave a recursion.
bool reconvergeAfterRecursion(llvm::Module &M);

/// print<ferry-access>: what the access analysis concludes for each kernel.
void printAccessAnalysis(const llvm::Module &M, llvm::raw_ostream &Out);
/// print<ferry-manifest>: the manifest that ferry-globals has stored in \p M.
void printStoredManifests(const llvm::Module &M, llvm::raw_ostream &Out);

/// All that is done to the IR as the front end left it. A module without
/// annotations stays as it is.
void addEarlyPasses(llvm::ModulePassManager &Passes);
/// All that is best done after the optimizer, and is right without it.
void addLatePasses(llvm::ModulePassManager &Passes);
/// The last of those, which every back end needs. It is ferry-finish.
void addFinishingPasses(llvm::ModulePassManager &Passes);

/// Makes the names above, and `ferry` for the whole, known to `-passes=`.
void registerPassNames(llvm::PassBuilder &Builder);
/// Adds the passes to the default pipelines.
void registerExtensionPoints(llvm::PassBuilder &Builder);

/// Runs \p Pipeline, written as for `-passes=`, apart from any other.
void runPipeline(llvm::Module &M, llvm::StringRef Pipeline,
                 llvm::TargetMachine *Machine = nullptr);
/// The same with a builder that has been given more passes.
void runPipeline(llvm::Module &M, llvm::StringRef Pipeline,
                 llvm::PassBuilder &Builder);

/// On the hidden parameter that holds the frame's data.
constexpr const char *FrameAttribute = "ferry-frame";
/// Attached to the address of something in the frame that may be indexed.
constexpr const char *TableTag = "ferry.table";
/// On each function of a cycle that guardRecursion() is to guard.
constexpr const char *RecursiveAttribute = "ferry-recursive";
/// Named metadata that asks the late passes for guardRecursion().
constexpr const char *GuardRequest = "ferry.guard";

} // namespace ferry

#endif // FERRY_PASSES_PASSES_H

//===- ValidateDeviceCode.cpp - Refuse what the device cannot run ---------===//
//
// A call of a function that has no device code is an error only if a kernel can
// reach it, and the answer must not depend on the optimization level. So a copy
// of the module goes through one fixed pipeline, with a numbered marker before
// each such call, and the markers that survive are reported. In the real module
// each dead call becomes a trap, so a wrong answer could not go unnoticed:
//
//   call void @fopen(...)
//   call void @__assertfail(ptr @"the kernel reached 'fopen', ...", ...)
//
// A call on a path that always traps, such as one that formats an exception's
// message, is allowed. The trap moves up to that call. Elsewhere, fprintf and
// its kin become the device's printf; see StandardOutput.cpp.
//
// A function that only a pointer from the host leads to is no error either. It
// gets CannotRunAttribute, and fails the launch that meets such a pointer.
// Nor is one that a standard algorithm reaches; see Offload.h.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/prepare/StandardOutput.h"
#include "llvm-passes/support/CallChains.h"
#include "llvm-passes/support/Calls.h"
#include "llvm-passes/support/DeviceTraps.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm-passes/support/Offload.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace ferry;
using namespace llvm;

namespace {

constexpr StringLiteral Marker = "ferry.marker";
constexpr StringLiteral DeadCodePipeline =
    "globaldce,function(sroa,early-cse,simplifycfg),ipsccp,"
    "cgscc(inline,function(sroa,early-cse<memssa>,sccp,instsimplify,"
    "simplifycfg,"
    "gvn,correlated-propagation,adce,simplifycfg)),globalopt,ipsccp,"
    "function(simplifycfg),globaldce";

class Validator {
public:
  Validator(Module &M, Annotations &Notes) : M(M), Notes(Notes) {}
  bool run();

private:
  bool isMissing(const Function &F) const {
    return isMissingOnDevice(F) &&
           (!Notes.Module.Relocatable || F.hasMetadata(InferredFunctionTag) ||
            F.getName().starts_with(UnsupportedPrefix));
  }
  void addThunksForMissing();
  SmallVector<Function *> findChoices() const;
  void excludeComputedGotos();
  SmallVector<CallInst *> findSites();
  std::optional<std::string> inevitableTrap(Instruction &From);
  void hoistTraps();
  SmallVector<bool> findLive(ArrayRef<CallInst *> Sites);
  void reportSite(CallInst &Site, const CallerMap &Callers);
  void markPrinters();

  Module &M;
  Annotations &Notes;
  /// A standard algorithm must not run on the host, but has to.
  bool Failed = false;
  /// Caches inevitableTrap() for the entry of each function.
  DenseMap<const Function *, std::optional<std::string>> AlwaysTraps;
};

std::string describe(const Function &Missing) {
  StringRef Name = Missing.getName();
  if (Name.consume_front(UnsupportedPrefix))
    return Name.str();
  if (Name == "ferry_begin_loop")
    return "a parallel loop, which only the host can start";
  return "'" + sourceName(Name) + "', which has no body that can run there";
}

/// \p Replaced is the function for which an overlay would have to stand.
std::string adviceOn(const Function &Missing, const std::string &Replaced) {
  std::string Whole = demangle(Missing.getName());
  if (StringRef(Whole).starts_with("std::") ||
      StringRef(Replaced).starts_with("std::"))
    if (StringRef(Whole).contains("ostream"))
      return "print with printf, or with fprintf to stderr";
  if (is_contained({"fprintf", "__fprintf_chk", "fputs", "fputc", "putc",
                    "fflush", "fwrite", "vfprintf", "perror"},
                   Replaced))
    return "print with fprintf or fputs, name stdout or stderr in the call "
           "itself, and do not use the count that fprintf returns";
  if (is_contained({"rand", "random", "drand48", "lrand48", "srand", "srandom",
                    "srand48"},
                   Replaced))
    return "give each thread a generator of its own, as \"Random numbers\" in "
           "the manual's functions.md does with [[ferry::overlay(" +
           Replaced + ")]]";
  std::string Overlay = "write a __device__ function to stand for '" +
                        Replaced + "', and mark it [[ferry::overlay(" +
                        Replaced + ")]]";
  if (Missing.getName().starts_with(UnsupportedPrefix) ||
      Missing.hasMetadata(SystemFunctionTag))
    return Overlay;
  return "include its definition in this file, or declare it __host__ "
         "__device__ and compile both files with -fgpu-rdc; or else " +
         Overlay;
}

} // namespace

/// A missing function whose address is taken gets a body that calls it, so that
/// there is a call site to check.
void Validator::addThunksForMissing() {
  for (Function *F : SmallVector<Function *>(make_pointer_range(M))) {
    if (!isMissing(*F) || !F->hasAddressTaken())
      continue;
    Function *Thunk = Function::Create(
        F->getFunctionType(), GlobalValue::InternalLinkage, "ferry_address", M);
    F->replaceUsesWithIf(Thunk, [](Use &U) { return !isDirectCall(U); });
    IRBuilder<> Builder(BasicBlock::Create(M.getContext(), "", Thunk));
    CallInst *Call = Builder.CreateCall(
        F, SmallVector<Value *>(make_pointer_range(Thunk->args())));
    Builder.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
  }
}

/// The functions that a pointer from the host may lead to.
SmallVector<Function *> Validator::findChoices() const {
  SmallVector<Function *> Choices;
  for (const CodeNote &Note : Notes.Code)
    for (Value *Slot :
         cast<GlobalVariable>(Note.Global)->getInitializer()->operand_values())
      if (auto *F = dyn_cast<Function>(Slot))
        Choices.push_back(F);
  return Choices;
}

/// PTX has no addresses of labels.
void Validator::excludeComputedGotos() {
  for (Function &F : M) {
    if (none_of(instructions(F), IsaPred<IndirectBrInst>))
      continue;
    for (Function *Choice : findChoices())
      if (findReachable({Choice}).contains(&F))
        Choice->addFnAttr(CannotRunAttribute,
                          "it reaches a computed goto in '" +
                              sourceName(F.getName()) + "'");
    for (Function &Kernel : make_filter_range(M, isOffloaded))
      if (CallerMap Callers = findReachable({&Kernel}); Callers.contains(&F))
        Failed |=
            !leaveToHost(chainTo({&F, F.back().back().getDebugLoc()}, Callers),
                         "reaches a computed goto", "use a switch");
  }
}

SmallVector<CallInst *> Validator::findSites() {
  SmallVector<CallInst *> Sites;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I))
        if (auto *Callee = dyn_cast<Function>(Call->getCalledOperand());
            Callee && isMissing(*Callee))
          Sites.push_back(Call);
  return Sites;
}

/// If no path from \p From returns and one traps: the message of that trap.
std::optional<std::string> Validator::inevitableTrap(Instruction &From) {
  std::optional<std::string> Reason;
  SmallVector<Instruction *> Pending = {&From};
  SmallPtrSet<BasicBlock *, 16> Seen;
  while (!Pending.empty()) {
    for (Instruction *I = Pending.pop_back_val(); I; I = I->getNextNode()) {
      if (isa<ReturnInst>(I))
        return std::nullopt;
      auto *Call = dyn_cast<CallInst>(I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      // On the host, a throw after this may be caught.
      if (Callee && Callee->getName().ends_with(UnsupportedTry))
        return std::nullopt;
      if (Callee && Callee->getName() == "__assertfail") {
        StringRef Text = "ferry: a check failed";
        getConstantStringInfo(Call->getArgOperand(0), Text);
        Reason = Text;
        break;
      }
      if (Callee && !Callee->isDeclaration()) {
        if (AlwaysTraps.try_emplace(Callee).second) {
          std::optional<std::string> Inner =
              inevitableTrap(Callee->front().front());
          AlwaysTraps[Callee] = Inner;
        }
        if (AlwaysTraps[Callee]) {
          Reason = AlwaysTraps[Callee];
          break;
        }
      }
      if (I->isTerminator())
        for (BasicBlock *Next : successors(I))
          if (Seen.insert(Next).second)
            Pending.push_back(&Next->front());
    }
  }
  return Reason;
}

/// Lowers the output that starts at \p First and leads to a trap, as far as
/// that is sure to work. \returns the instruction that the trap must replace.
static Instruction &printLastWords(CallInst &First) {
  SmallVector<CallInst *> Prints;
  for (Instruction *I = &First; I; I = I->getNextNode()) {
    auto *Call = dyn_cast<CallInst>(I);
    if (Call && !(isStandardOutput(*Call) && keepOnlyLiterals(*Call)))
      break;
    if (Call)
      Prints.push_back(Call);
  }
  Instruction *Rest = Prints.empty() ? &First : Prints.back()->getNextNode();
  for (CallInst *Each : Prints)
    lowerOutput(*Each);
  return *Rest;
}

/// Replaces each call that leads to a missing function by the trap that must
/// follow it, if there is one.
void Validator::hoistTraps() {
  SetVector<Function *> ReachMissing;
  for (Function &F : M)
    if (isMissing(F))
      ReachMissing.insert(&F);
  for (size_t Next = 0; Next < ReachMissing.size(); ++Next) {
    SmallVector<WeakVH> Calls(ReachMissing[Next]->users());
    for (Value *Use : Calls) {
      auto *Call = dyn_cast_or_null<CallInst>(Use);
      if (!Call)
        continue;
      if (std::optional<std::string> Reason = inevitableTrap(*Call))
        replaceByTrap(printLastWords(*Call), *Reason);
      else
        ReachMissing.insert(Call->getFunction());
    }
  }
}

/// For each of \p Sites, whether it survives DeadCodePipeline where a kernel
/// reaches it. This also sets CannotRunAttribute.
SmallVector<bool> Validator::findLive(ArrayRef<CallInst *> Sites) {
  ValueToValueMapTy Map;
  std::unique_ptr<Module> Copy = CloneModule(M, Map);
  for (auto [Number, Site] : enumerate(Sites)) {
    IRBuilder<> Builder(cast<Instruction>(Map[Site]));
    // One for each site, so that none is merged with another.
    callNamed(Builder, Marker + Twine(Number), Builder.getVoidTy(), {});
  }
  SmallVector<Function *> Entries =
      findEntries(*Copy, Notes.Module.Relocatable);
  MapVector<Function *, Function *> Choices, Offloaded;
  for (Function &F : M)
    if (isOffloaded(F) && !F.isDeclaration())
      Offloaded[cast<Function>(Map[&F])] = &F;
  for (Function *F : findChoices())
    Choices[cast<Function>(Map[F])] = F;
  for (Function &F : *Copy) {
    for (auto Kind : {Attribute::OptimizeNone, Attribute::NoInline,
                      Attribute::AlwaysInline, Attribute::OptimizeForSize,
                      Attribute::MinSize, Attribute::InlineHint})
      F.removeFnAttr(Kind);
    if (F.isDeclaration())
      continue;
    F.addFnAttr("function-inline-threshold", "3000");
    F.setLinkage(is_contained(Entries, &F) || Choices.contains(&F)
                     ? GlobalValue::ExternalLinkage
                     : GlobalValue::InternalLinkage);
  }
  runPipeline(*Copy, DeadCodePipeline);

  // What a device variable points to can be called by any kernel.
  for (Function &F : *Copy)
    for (User *U : F.users())
      if (auto *Holder = dyn_cast<GlobalVariable>(U);
          Holder && !Holder->isConstant())
        Entries.push_back(&F);
  auto SitesFrom = [](ArrayRef<Function *> Roots) {
    SmallVector<size_t> Numbers;
    for (auto &[F, CallSite] : findReachable(Roots)) {
      StringRef Name = F->getName();
      if (size_t Number = 0;
          Name.consume_front(Marker) && !Name.getAsInteger(10, Number))
        Numbers.push_back(Number);
    }
    return Numbers;
  };
  for (auto [InCopy, F] : Choices)
    if (SmallVector<size_t> Numbers = SitesFrom(InCopy); !Numbers.empty())
      F->addFnAttr(CannotRunAttribute,
                   "it reaches " +
                       describe(*cast<Function>(
                           Sites[Numbers.front()]->getCalledOperand())));
  erase_if(Entries, [&](Function *F) { return Offloaded.contains(F); });
  for (auto [InCopy, Kernel] : Offloaded)
    if (SmallVector<size_t> Numbers = SitesFrom(InCopy); !Numbers.empty())
      reportSite(*Sites[Numbers.front()], findReachable({Kernel}));
  SmallVector<bool> Live(Sites.size());
  for (size_t Number : SitesFrom(Entries))
    Live[Number] = true;
  return Live;
}

void Validator::reportSite(CallInst &Site, const CallerMap &Callers) {
  CallChain Chain = chainTo({Site.getFunction(), Site.getDebugLoc()}, Callers);
  const Function &Missing = *cast<Function>(Site.getCalledOperand());
  std::string Replaced =
      sourceName(Missing.getName().starts_with(UnsupportedPrefix)
                     ? Site.getFunction()->getName()
                     : Missing.getName());
  if (isOffloaded(*Chain.front().In)) {
    Failed |= !leaveToHost(Chain, "reaches " + describe(Missing),
                           "keep that out of the algorithm, or use "
                           "std::execution::seq");
    return;
  }
  if (StringRef(Replaced).starts_with("__gnu_debug::"))
    return report(DS_Error, Chain,
                  "device code in '" + sourceName(Chain.front().In->getName()) +
                      "' reaches '" + Replaced +
                      "', because _GLIBCXX_DEBUG gives the standard containers "
                      "a layout and checks that only the host can use",
                  "compile without _GLIBCXX_DEBUG; _GLIBCXX_ASSERTIONS also "
                  "checks indices, and works in kernels");
  report(DS_Error, Chain,
         "device code in '" + sourceName(Chain.front().In->getName()) +
             "' reaches " + describe(Missing),
         adviceOn(Missing, Replaced));
}

/// Sets PrintsAttribute.
void Validator::markPrinters() {
  if (none_of(M, isOffloaded))
    return;
  SetVector<Function *> Printers;
  for (const char *Name : {"vprintf", PrintToStderr})
    if (Function *F = M.getFunction(Name))
      Printers.insert(F);
  for (size_t Next = 0; Next < Printers.size(); ++Next)
    for (User *U : Printers[Next]->users())
      if (auto *Call = dyn_cast<CallInst>(U); Call && !inevitableTrap(*Call))
        Printers.insert(Call->getFunction());
  for (Function *F : Printers)
    if (isOffloaded(*F) || isCalledThroughPointer(*F))
      F->addFnAttr(PrintsAttribute);
}

bool Validator::run() {
  excludeComputedGotos();
  if (none_of(M, [&](const Function &F) { return isMissing(F); })) {
    markPrinters();
    return !Failed;
  }
  addThunksForMissing();
  hoistTraps();
  for (CallInst *Site : findSites())
    if (isStandardOutput(*Site))
      lowerOutput(*Site);
  SmallVector<CallInst *> Sites = findSites();
  SmallVector<bool> Live = findLive(Sites);
  SmallVector<Function *> Entries = findEntries(M, Notes.Module.Relocatable);
  erase_if(Entries, [](Function *F) { return isOffloaded(*F); });
  CallerMap Callers = findReachable(Entries);
  StringSet<> Reported;
  for (auto [Site, IsLive] : zip_equal(Sites, Live))
    if (IsLive &&
        !Site->getCalledOperand()->getName().ends_with(UnsupportedTypeid) &&
        Reported
            .insert(Site->getCalledOperand()->getName().str() + " in " +
                    Site->getFunction()->getName().str())
            .second)
      reportSite(*Site, Callers);
  if (!Reported.empty() || Failed)
    return false;
  markPrinters();

  SmallVector<WeakVH> Dead(Sites.begin(), Sites.end());
  for (Value *Site : Dead)
    if (auto *Call = cast_or_null<CallInst>(Site))
      replaceByTrap(*Call,
                    "ferry: the kernel reached " +
                        describe(*cast<Function>(Call->getCalledOperand())));
  for (Function &F : make_early_inc_range(M))
    if (F.isDeclaration() && F.use_empty() &&
        F.getName().starts_with(UnsupportedPrefix))
      F.eraseFromParent();
  return true;
}

bool ferry::validateDeviceCode(Module &M, Annotations &Notes) {
  return isStockCode(M, Notes) || Validator(M, Notes).run();
}

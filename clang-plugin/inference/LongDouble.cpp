//===- LongDouble.cpp - Where a long double would lose bits ---------------===//
//
// On the device a long double is a double, so an ordinary function that uses
// one could compute something else there than on the host:
//
//   long double wide = id;   // The host keeps all 64 bits, and the device 53.
//   return (long)wide;
//
// Arithmetic at run time is always refused. So is a value that the device must
// round, unless the function does nothing with it but convert it to double,
// which rounds it on the host too. Every other long double then has the same
// value on both sides, and may be stored, loaded, passed and converted freely.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/inference/LongDouble.h"

#include "clang-plugin/support/EvaluatedStmts.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;
using namespace ferry;

/// The bits in the significand of a double.
static constexpr unsigned Precision = 53;

static bool isWide(QualType T) {
  if (const auto *Complex = T->getAs<ComplexType>())
    T = Complex->getElementType();
  return T->isSpecificBuiltinType(BuiltinType::LongDouble) ||
         T->isFloat128Type();
}

static bool isWideArithmetic(const Expr &E) {
  if (const auto *Update = dyn_cast<CompoundAssignOperator>(&E))
    return isWide(Update->getComputationResultType());
  if (const auto *Operator = dyn_cast<BinaryOperator>(&E))
    return !Operator->isAssignmentOp() && !Operator->isCommaOp() &&
           isWide(Operator->getLHS()->getType());
  if (const auto *Operator = dyn_cast<UnaryOperator>(&E))
    return Operator->isIncrementDecrementOp() && isWide(E.getType());
  return isa<CallExpr>(E) && E.isPRValue() && isWide(E.getType());
}

/// The operand, if \p S converts a long double to a double.
static const Expr *convertedToDouble(const Stmt &S) {
  const auto *Cast = dyn_cast<CastExpr>(&S);
  return Cast && Cast->getCastKind() == CK_FloatingCast &&
                 Cast->getType()->isSpecificBuiltinType(BuiltinType::Double) &&
                 isWide(Cast->getSubExpr()->getType())
             ? Cast->getSubExpr()
             : nullptr;
}

/// The variable that \p E names, or null.
static const VarDecl *variableIn(const Expr &E) {
  const auto *Name = dyn_cast<DeclRefExpr>(E.IgnoreParenImpCasts());
  return Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
}

/// The assignment of a long double that \p S is, or null.
static const BinaryOperator *asWideAssignment(const Stmt *S) {
  const auto *Assignment = dyn_cast_or_null<BinaryOperator>(S);
  return Assignment && Assignment->getOpcode() == BO_Assign &&
                 isWide(Assignment->getType())
             ? Assignment
             : nullptr;
}

/// Pairs the arguments of a call with the parameters in the callee's
/// definition. The result is empty if the callee is not known.
static SmallVector<std::pair<const Expr *, const ParmVarDecl *>>
wideArgumentsOf(const Stmt &S) {
  const FunctionDecl *Callee = nullptr;
  ArrayRef<const Expr *> Arguments;
  if (const auto *Call = dyn_cast<CallExpr>(&S)) {
    Callee = Call->getDirectCallee();
    Arguments = {Call->getArgs(), Call->getNumArgs()};
  } else if (const auto *Construction = dyn_cast<CXXConstructExpr>(&S)) {
    Callee = Construction->getConstructor();
    Arguments = {Construction->getArgs(), Construction->getNumArgs()};
  }
  if (!Callee || !(Callee = Callee->getDefinition()))
    return {};
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
      Method && isa<CXXOperatorCallExpr>(S) &&
      !Method->isExplicitObjectMemberFunction())
    Arguments = Arguments.drop_front();
  SmallVector<std::pair<const Expr *, const ParmVarDecl *>> Found;
  for (auto [Argument, Parameter] : llvm::zip(Arguments, Callee->parameters()))
    if (isWide(Parameter->getType().getNonReferenceType()))
      Found.emplace_back(Argument, Parameter);
  return Found;
}

/// Whether a double may be too narrow for the value of the integer \p E.
static bool mayNeedRounding(const Expr &E, const ASTContext &Context) {
  if (Expr::EvalResult Known; E.EvaluateAsInt(Known, Context)) {
    const llvm::APSInt &Value = Known.Val.getInt();
    return llvm::APFloat(0.0).convertFromAPInt(
               Value, Value.isSigned(),
               llvm::RoundingMode::NearestTiesToEven) != llvm::APFloat::opOK;
  }
  const FieldDecl *Bits = E.getSourceBitField();
  return (Bits ? Bits->getBitWidthValue() : Context.getIntWidth(E.getType())) >
         Precision;
}

/// Whether \p E itself yields a long double that the device has had to round.
/// A constant with a fraction, such as 0.1L, does not count: without arithmetic
/// no conversion shows the bits that it lacks.
bool LongDoubleCheck::isRounded(const Expr &E, const ASTContext &Context) {
  if (E.getType().isNull() || !isWide(Context.getBaseElementType(E.getType())))
    return false;
  if (const auto *Cast = dyn_cast<CastExpr>(&E))
    return Cast->getCastKind() == CK_IntegralToFloating &&
           mayNeedRounding(*Cast->getSubExpr(), Context);
  if (const auto *Literal = dyn_cast<FloatingLiteral>(&E))
    return !Literal->isExact() && (Literal->getValue().isInteger() ||
                                   Literal->getValue().isInfinity());
  if (llvm::APFloat Value(0.0);
      isWideArithmetic(E) && E.EvaluateAsFloat(Value, Context))
    return Value.isFiniteNonZero() && ilogb(Value) >= int(Precision);

  const VarDecl *Variable = isa<DeclRefExpr>(E) ? variableIn(E) : nullptr;
  if (!Variable || !Variable->hasGlobalStorage())
    return RoundedParameters.contains(Variable);
  if (RoundedConstants.try_emplace(Variable).second) {
    bool Rounded = hasRoundedPart(Variable->getAnyInitializer(), Context);
    RoundedConstants[Variable] = Rounded;
  }
  return RoundedConstants[Variable];
}

bool LongDoubleCheck::hasRoundedPart(const Expr *E, const ASTContext &Context) {
  bool Found = false;
  forEachEvaluatedStmt(const_cast<Expr *>(E), [&](Stmt *&S) {
    const auto *Part = dyn_cast<Expr>(S);
    Found |= Part && isRounded(*Part, Context);
    return !Found && !convertedToDouble(*S);
  });
  return Found;
}

/// Whether \p Variable is a local or a parameter that its function only assigns
/// to and converts to double.
bool LongDoubleCheck::isOnlyReadAsDouble(const VarDecl &Variable) {
  const auto *Owner = dyn_cast<FunctionDecl>(Variable.getDeclContext());
  if (!Owner || !Variable.hasLocalStorage() ||
      !isWide(Variable.getType().getNonReferenceType()))
    return false;
  auto [Entry, IsNew] = ReadAsDouble.try_emplace(&Variable);
  if (!IsNew)
    return Entry->second;
  // An overrider may do anything with its parameter.
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Owner);
      Method && Method->isVirtual() && isa<ParmVarDecl>(Variable))
    return false;

  unsigned Mentions = 0, Harmless = 0;
  forEachEvaluatedStmt(const_cast<FunctionDecl &>(*Owner), [&](Stmt *&S) {
    Mentions += isa<DeclRefExpr>(S) && variableIn(*cast<Expr>(S)) == &Variable;
    if (const Expr *Operand = convertedToDouble(*S))
      Harmless += variableIn(*Operand) == &Variable;
    if (isa<CompoundStmt>(S) && !Variable.getType()->isReferenceType())
      for (const Stmt *Child : S->children())
        if (const BinaryOperator *Assignment = asWideAssignment(Child))
          Harmless += variableIn(*Assignment->getLHS()) == &Variable;
    return true;
  });
  return Entry->second = Mentions == Harmless;
}

/// The operands of \p S whose rounding cannot be seen, since they end up as a
/// double. \p IsHarmless says whether that holds for \p S itself.
SmallVector<const Expr *>
LongDoubleCheck::findHarmlessOperands(const Stmt &S, bool IsHarmless) {
  if (const Expr *Operand = convertedToDouble(S))
    return {Operand};
  SmallVector<const Expr *> Found;
  for (auto [Argument, Parameter] : wideArgumentsOf(S))
    if (isOnlyReadAsDouble(*Parameter))
      Found.push_back(Argument);
  if (const auto *Declarations = dyn_cast<DeclStmt>(&S))
    for (const Decl *D : Declarations->decls())
      if (const auto *Local = dyn_cast<VarDecl>(D);
          Local && Local->hasInit() &&
          (Local->isStaticLocal() || isOnlyReadAsDouble(*Local)))
        Found.push_back(Local->getInit());
  if (isa<CompoundStmt>(S))
    for (const Stmt *Child : S.children())
      if (const BinaryOperator *Assignment = asWideAssignment(Child))
        if (const VarDecl *Target = variableIn(*Assignment->getLHS());
            Target && isOnlyReadAsDouble(*Target))
          Found.push_back(Assignment->getRHS());
  // These only hand a long double on.
  if (IsHarmless &&
      isa<ParenExpr, CastExpr, UnaryOperator, ConditionalOperator, InitListExpr,
          ArraySubscriptExpr, MaterializeTemporaryExpr, FullExpr>(S))
    for (const Stmt *Child : S.children())
      if (const auto *Operand = dyn_cast_or_null<Expr>(Child);
          Operand &&
          isWide(
              QualType(Operand->getType()->getPointeeOrArrayElementType(), 0)))
        Found.push_back(Operand);
  return Found;
}

void LongDoubleCheck::noteArguments(FunctionDecl &Caller) {
  const ASTContext &Context = Caller.getASTContext();
  forEachEvaluatedStmt(Caller, [&](Stmt *&S) {
    for (auto [Argument, Parameter] : wideArgumentsOf(*S)) {
      const VarDecl *Local = variableIn(*Argument);
      if (hasRoundedPart(Argument, Context) ||
          (Local && hasRoundedPart(Local->getInit(), Context)))
        RoundedParameters.insert(Parameter);
    }
    return true;
  });
}

LongDoubleCheck::Problems LongDoubleCheck::check(FunctionDecl &Definition) {
  // std::generate_canonical keeps the engine's range in a long double, but a
  // double is wide enough for that.
  if (Definition.isInStdNamespace() && Definition.getIdentifier() &&
      Definition.getName() == "generate_canonical")
    return Problems();
  const ASTContext &Context = Definition.getASTContext();
  Problems Found;
  llvm::DenseSet<const Stmt *> Harmless;
  forEachEvaluatedStmt(Definition, [&](Stmt *&S) {
    bool IsHarmless = Harmless.contains(S);
    Harmless.insert_range(findHarmlessOperands(*S, IsHarmless));
    const auto *E = dyn_cast<Expr>(S);
    if (!E)
      return true;
    if (isWideArithmetic(*E) && !E->isEvaluatable(Context)) {
      Found[E] = "long double arithmetic";
      return false;
    }
    // A constant that ends up as a float or a double is rounded anyway.
    if (const auto *Cast = dyn_cast<CastExpr>(E);
        Cast && Cast->getCastKind() == CK_FloatingCast &&
        !isWide(E->getType()) && isWide(Cast->getSubExpr()->getType()) &&
        E->isEvaluatable(Context))
      return false;
    if (IsHarmless || !isRounded(*E, Context))
      return !IsHarmless || !isWideArithmetic(*E);
    Found[E] = "a long double that would lose bits there";
    return false;
  });
  return Found;
}

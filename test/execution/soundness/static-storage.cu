// Static locals, constants and lifetime-extended temporaries are the host's
// objects.
// RUN: %{build} -std=c++20 -Werror %s -o %t
// RUN: %{run} %t
#include "expect.h"
#include <initializer_list>
#include <span>
#include <tuple>
#include <vector>

int Start = 10;

void readsItsOwnStatics(int Index) {
  static int Calls;
  static const int Dynamic[] = {Start, Start + 1};
  static constexpr int Squares[] = {0, 1, 4};
  ++Calls;
  SAME(Calls + Dynamic[Index] + Squares[Index + 1]);
  struct Local {
    int operator()() const { return Calls; }
  };
  EXPECT(evaluate(Local()) == Calls);
}

template <int Step> void inTemplate() {
  static int Total;
  Total += Step;
  EXPECT(evaluate([] { return Total; }) == Step);
}

// Clang would compile a function that is defined in its class for the device.
struct Solver {
  Solver() {
    static int Made = Start;
    store<<<1, 1>>>(Out, [] { return Made; });
    EXPECT(result(Out) == 10);
  }
  void step(int Index) {
    static std::vector<int> Table = {Start, 2};
    static const int Known[] = {300, 400};
    asm volatile("pause");
    store<<<1, 1>>>(Out, [=] { return Table[0] + Known[Index]; });
    EXPECT(result(Out) == 410);
  }
  double *Out = onDevice<double>();
};

template <class Tag> int PerTag;

// The device compilation meets each pair in another order than the host's.
void namesakes() {
  {
    static int Same = 1;
    struct Tag {};
    EXPECT(++Same == 2 && ++PerTag<Tag> == 1);
  }
  {
    static int Same = 20;
    struct Tag {};
    PerTag<Tag> = 300;
    EXPECT(evaluate([] { return Same + PerTag<Tag>; }) == 320);
  }
#define COUNT(Value)                                                           \
  {                                                                            \
    static int Same = Value;                                                   \
    EXPECT(evaluate([] { return Same; }) == Value);                            \
  }
#define COUNT_TWICE COUNT(4) COUNT(5)
  COUNT_TWICE
}

int *pick(bool First) {
  if (First) {
    static int Same = 1;
    struct Offset {
      int get() { return 0; }
    };
    return &Same + Offset().get();
  }
  static int Same[] = {2, 3};
  struct Offset {
    int get() { return 1; }
  };
  return Same + Offset().get();
}

struct Dial {
  int Low, High;
};
struct Panel {
  Dial &&Left;
  int &&Right;
};
auto &&Whole = Dial{1, 2};
int &&Part = Dial{3, 4}.High;
auto &Alias = Whole;
constexpr Dial &&Constant = Dial{5, 6};
const Panel Fixed = {Dial{7, 8}, 9};
Panel Loose = {Dial{10, 11}, 12};
template <class T> T &&Each = T{13};
auto &&[Low, High] = Dial{14, 15};
auto [First, Second] = std::tuple(16, 17);
std::initializer_list<int> Listed = {18, 19};
const std::initializer_list<int> Known = {20, 21};
Dial *Chosen = &Whole;
[[ferry::writeback]] int &&Result = 0;

int &kept() {
  static int &&Value = 22;
  return Value;
}

void temporaries(int Index) {
  static auto &&Own = Dial{23, 24};
  auto &Folded = Part;
  for (int *Value :
       {&Whole.Low, &Part, &Constant.High, &Fixed.Left.Low, &Fixed.Right,
        &Loose.Right, &Each<int>, &High, &Second, &kept(), &Own.High})
    *Value += 100;
  SAME(Alias.Low);
  SAME(Folded);
  SAME(Constant.High);
  SAME(Fixed.Left.Low * 1000 + Fixed.Right);
  SAME(Loose.Right);
  SAME(Each<int>);
  SAME(High * 1000 + Second);
  SAME(kept() * 1000 + Own.High);
  SAME(Listed.begin()[Index] * 1000 + Known.begin()[Index]);
  EXPECT(DEVICE(Chosen == &Whole));
  EXPECT(DEVICE(atomicExch(&Result, 25)) == 0 && Result == 25);
}

const Dial Coarse = {1, 10};
constexpr Dial Fine = {1, 2};
template <int High> constexpr Dial Sized = {0, High};
const Dial *Current;

void constants() {
  static const Dial Own = {3, 4};
  for (const Dial *Next : {&Coarse, &Fine, &Sized<5>, &Own}) {
    Current = Next;
    SAME((Current == &Coarse) + 2 * (Current == &Fine) +
         4 * (Current == &Sized<5>)+8 * (Current == &Own));
  }
}

const Dial Standard = {5, 6}, Spare = {7, 8};

__global__ void isStandard(const Dial *Given, int *Out) {
  *Out = Start + (Given == &Standard);
}

void constantsPassedByValue() {
  int *Out = onDevice<int>();
  for (const Dial *Given : {&Standard, &Spare}) {
    isStandard<<<1, 1>>>(Given, Out);
    EXPECT(result(Out) == Start + (Given == &Standard));
    SAME(Start + (Given == &Spare));
  }
}

struct Step {
  const char *Name;
  int Weight;
};
constexpr Step DefaultSteps[] = {{"a", 1}, {"b", 2}};
constexpr Step Idle = {"idle", 0};
std::span<const Step> UserSteps;
const Step *LastStep = &Idle;

int sumOfSteps() {
  int Sum = 0;
  for (const Step &Each :
       UserSteps.empty() ? std::span<const Step>(DefaultSteps) : UserSteps)
    Sum += Each.Weight + Each.Name[0];
  return Sum;
}

void constantsWithLiterals() {
  SAME(sumOfSteps());
  SAME(LastStep == &Idle ? Idle.Name[1] : 0);
}

int main() {
  readsItsOwnStatics(0);
  readsItsOwnStatics(1);
  inTemplate<2>();
  inTemplate<3>();
  [] {
    static int InLambda = Start;
    ++InLambda;
    static const int Known[] = {100, 200};
    double *Out = onDevice<double>();
    store<<<1, 1>>>(Out, [] { return InLambda + Known[InLambda & 1]; });
    EXPECT(result(Out) == 211);
  }();
  Solver().step(1);
  namesakes();
  *pick(false) = 7;
  SAME(*pick(Start == 10) * 10 + *pick(Start != 10));
  [](auto Step) {
    static int Total;
    Total += Step;
    EXPECT(evaluate([] { return Total; }) == 6);
  }(6);
  temporaries(1);
  constants();
  constantsPassedByValue();
  constantsWithLiterals();
}

// The subjects and arguments of [[ferry::inline]] and [[ferry::forceinline]].
// RUN: %{verify} %s

// expected-error@+1 {{ferry: [[ferry::forceinline]] goes on a function}}
[[ferry::forceinline]] int Forced;
// expected-error@+1 {{ferry: [[ferry::inline]] goes on a function}}
[[ferry::inline("always")]] int Inlined;

// expected-error@+1 {{ferry: [[ferry::inline]] takes "always", "never" or a size limit in instructions}}
[[ferry::inline]] void none();
// expected-error@+1 {{or a size limit}}
[[ferry::inline(1, 2)]] void two();
// expected-error@+1 {{or a size limit}}
[[ferry::inline(-1)]] void negative();
int Variable;
// expected-error@+1 {{or a size limit}}
[[ferry::inline(Variable)]] void notConstant();
// expected-error@+1 {{or a size limit}}
template <int N> [[ferry::inline(N)]] void dependent();

// expected-error@+1 {{ferry: [[ferry::inline]] contradicts an earlier one}}
[[ferry::inline("always"), ferry::inline("never")]] void contradictory();

// All that follows must be accepted.
constexpr int Limit = 20;
[[ferry::inline(Limit)]] void named();
[[ferry::inline(2 * Limit)]] void computed();
[[ferry::inline(0)]] void zero();
[[ferry::inline("never"), ferry::inline("never")]] void repeated();
[[ferry::inline("never"), ferry::forceinline]] void combined();

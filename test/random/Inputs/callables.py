"""Types that hold the addresses of functions, which a kernel calls, compares and stores."""

from collections.abc import Iterator

from datatypes import Part, Type
from owners import record_pointer
from source import Choices, Lines, block


def functions(c: Choices) -> list[str]:
    """Declares some functions of the type Sum(int), and returns their addresses."""
    names = []
    for _ in range(c.randint(2, 4)):
        name, factor = c.name("f"), str(c.randint(2, 99))
        if c.chance(0.3):
            c.declarations.append(f"int in_{name} = {factor};")
            factor = f"in_{name}"
        rest = f"(int n) {{ return Sum(n) * {factor} + {c.names}; }}"
        declaration, address = c.choice(
            [
                (f"{c.choice(['', 'static ', 'inline '])}Sum {name}{rest}", f"&{name}"),
                (f"template <class> Sum {name}{rest}", f"&{name}<int>"),
                (f"struct Of_{name} {{ static Sum {name}{rest} }};", f"&Of_{name}::{name}"),
                (f"constexpr Sum (*{name})(int) = []{rest};", name),
            ]
        )
        c.declarations.append(declaration)
        names.append(address)
    return names


def one_of(e: str, values: list[str]) -> Lines:
    cases = [f"case {number}: {e} = {value}; break;" for number, value in enumerate(values)]
    return block(f"switch (R.next() % {len(values)})", cases)


class FunctionPointer(Type):
    """A pointer to a function, or null."""

    literal, swappable = False, True

    def __init__(self, c: Choices) -> None:
        self.name, self.targets = c.name("Function"), functions(c)
        self.known, self.stored = c.choice(self.targets), c.choice([*self.targets, "nullptr"])
        c.declarations.append(f"using {self.name} = Sum (*)(int);")

    def setup(self, e: str, needed: str) -> Lines:
        return one_of(e, [*self.targets, "nullptr"])

    def record(self, e: str, mutable: bool) -> Lines:
        return record_pointer(e)

    def read(self, e: str) -> Lines:
        return [f"if ({e}) mix(h, {e}(n));", f"mix(h, {e} == {self.name}({self.known}));"]

    def write(self, e: str) -> Lines:
        known, stored = f"{self.name}({self.known})", f"{self.name}({self.stored})"
        return [f"{e} = {e} == {known} ? {stored} : {known};"]


class MemberPointer(Type):
    """An object with two bases, and pointers to one of its methods and one of its fields."""

    trivial = literal = False

    def __init__(self, c: Choices) -> None:
        self.name, owner = c.name("Bound"), c.name("Owner")
        methods = [f"&{owner}::own"]
        for base, field in (("Left", "a"), ("Right", "b")):
            virtual = "virtual " * c.chance(0.6)
            c.declarations.append(
                f"struct {base}{owner} {{ int {field} = {c.randint(1, 99)};"
                f" Sum plain(int n) {{ return {field} + n; }}"
                f" {virtual}Sum get_{field}(int n) {{ return {field} * n; }} }};"
            )
            methods += [f"&{base}{owner}::plain", f"&{base}{owner}::get_{field}"]
        self.methods = [f"{self.name}::Method({method})" for method in methods]
        self.fields = [f"&{owner}::a", f"&{owner}::b"]
        self.known, self.stored = c.sample(self.methods, 2)
        own = ["Sum own(int n) { return a - b; }", "Sum get_b(int n) { return a * b + n; }"]
        c.declarations += block(f"struct {owner} : Left{owner}, Right{owner}", own, "};")
        members = [f"using Method = Sum ({owner}::*)(int);", "Method method;"]
        members += [f"{owner} object;", f"int {owner}::*field;"]
        c.declarations += block(f"struct {self.name}", members, "};")

    def setup(self, e: str, needed: str) -> Lines:
        return one_of(f"{e}.method", self.methods) + one_of(f"{e}.field", self.fields)

    def record(self, e: str, mutable: bool) -> Lines:
        # This takes in the addresses of the virtual tables.
        return [f'S.bytes("{e}", &{e}, sizeof({e}), false);']

    def read(self, e: str) -> Lines:
        return [
            f"mix(h, ({e}.object.*{e}.method)(n) + {e}.object.*{e}.field);",
            f"mix(h, {e}.method == {self.known});",
        ]

    def write(self, e: str) -> Lines:
        return [
            f"{e}.object.*{e}.field += n;",
            f"{e}.method = {e}.method == {self.known} ? {self.stored} : {self.known};",
        ]


class Wrapper(Type):
    """A std::function. With `heap`, its target may have a block of its own or a raw pointer."""

    name = "std::function<Sum(int)>"
    trivial = literal = False

    def __init__(self, c: Choices, heap: bool) -> None:
        functor = c.name("Functor")
        call = "Sum operator()(int n) const { return k * n; }"
        c.declarations.append(f"struct {functor} {{ Sum k; {call} }};")
        self.targets = [*functions(c), f"{functor}{{R.next()}}", "nullptr"]
        self.targets.append("[k = R.next()](int n) { return k + n; }")
        # An assignment destroys the old target, and a kernel cannot free a host block.
        self.stored = c.choice([self.targets[0], f"{functor}{{Sum(n)}}"])
        if heap and c.chance(0.6):
            self.stored = ""
            self.targets += [
                "[a = R.next(), b = R.next(), c = R.next()](int n) { return a * n + b - c; }",
                "[to = new Sum(R.next())](int n) { return *to + n; }",
                "[all = std::vector<Sum>(10, R.next())](int n) { return all[n]; }",
            ]
        self.copies = c.chance(0.3)

    def setup(self, e: str, needed: str) -> Lines:
        return one_of(e, self.targets)

    def record(self, e: str, mutable: bool) -> Lines:
        return record_pointer(f"{e} ? {e}(1) : 0") + record_pointer(f"&{e}.target_type()")

    def read(self, e: str) -> Lines:
        return [f"if ({e}) mix(h, {f'({self.name}({e}))' if self.copies else e}(n));"]

    def write(self, e: str) -> Lines:
        return [f"{e} = {self.stored};"] * bool(self.stored)


class Callback(Type):
    """A function and a void *, as in C. Each function has its own type of context."""

    literal = False
    linked = swappable = True

    def __init__(self, c: Choices, contexts: list[Type]) -> None:
        self.name = c.name("Callback")
        self.contexts = {c.name("callback"): context for context in contexts}
        signature = "(void *context, bool writes, Sum &h, int n)"
        c.declarations.append(f"struct {self.name} {{ void (*run){signature}; void *context; }};")
        for name, context in self.contexts.items():
            e = f"(*({context.name} *)context)"
            body = [
                f"mix(h, {c.names});",
                *context.read(e),
                *block("if (writes)", context.write(e)),
            ]
            c.declarations += block(f"void {name}{signature}", body)
            c.names += 1

    def setup(self, e: str, needed: str) -> Lines:
        lines = one_of(f"{e}.run", list(self.contexts))
        for (condition,), context, inner in self.parts(e):
            make = f"{e}.context = allocate<{context.name}>(R, Storage::Malloc);"
            lines += block(condition, [make, *context.setup(inner, "false")])
        return lines

    def parts(self, e: str) -> Iterator[Part]:
        for name, context in self.contexts.items():
            yield (f"if ({e}.run == {name})",), context, f"(*({context.name} *){e}.context)"

    def record(self, e: str, mutable: bool) -> Lines:
        lines = record_pointer(f"{e}.run") + record_pointer(f"{e}.context")
        for (condition,), _, inner in self.parts(e):
            lines.append(f"{condition} S.memory(&{inner}, sizeof({inner}));")
        return lines

    def read(self, e: str) -> Lines:
        return [f"{e}.run({e}.context, false, h, n);"]

    def write(self, e: str) -> Lines:
        return [f"{e}.run({e}.context, true, h, n);"]

"""The routes by which a kernel gets a pointer, and the detours that the pointer then takes."""

from dataclasses import dataclass, replace

from datatypes import Link, Reference, Type
from nesting import struct_around
from program import Program
from source import Lines, Place, block

# Each leaves the pointer p, of the type P, as it was.
DETOURS = {
    "integer": ["uintptr_t u = uintptr_t(p) + n * 8;", "p = P(u - {n} * 8);"],
    "xor": ["uintptr_t u = uintptr_t(p) ^ (n * 0x1111);", "p = P(u ^ ({n} * 0x1111));"],
    "shift": ["uintptr_t u = uintptr_t(p) << 4 | n;", "p = P(u >> ({n} + 4 - n));"],
    "division": ["uintptr_t u = uintptr_t(p);", "p = P(u / n * {n} + u % {n});"],
    "multiplication": ["p = P(uintptr_t(p) * n / {n});"],
    "negation": ["uintptr_t u = ~uintptr_t(p) + n;", "p = P({n} - 1 - u);"],
    "halves": [
        "uint32_t half[2] = {{uint32_t(uintptr_t(p)), uint32_t(uintptr_t(p) >> 32)}};",
        "p = P(uintptr_t(half[n - {n} + 1]) << 32 | half[n - {n}]);",
    ],
    "bytes": [
        "P from = p;",
        "p = nullptr;",
        "for (int k = 0; k < n - {n} + 8; ++k)",
        "  ((unsigned char *)&p)[k] = ((unsigned char *)&from)[k];",
    ],
    "memcpy": [
        "unsigned char raw[24];",
        "memcpy(raw + n, &p, sizeof p);",
        "p = nullptr;",
        "memcpy(&p, raw + {n}, sizeof p);",
    ],
    "table": ["P table[3] = {{}};", "table[n % 3] = p;", "p = table[{n} % 3];"],
    "select": ["p = n == {n} ? p : nullptr;"],
    "void": ["const void *v = (const char *)p + n % {n};", "p = P(v);"],
}


@dataclass
class Target:
    """What a pointer will point to: `address`, in which @ stands for the object at `place`."""

    place: Place
    pointee: str
    address: str
    # Statements that read a little of the object by name, which makes a launch capture it.
    anchor: Lines
    written: bool = False
    # The number of elements from the address on, if the pointer stays within them.
    length: int = 0

    @property
    def qualified(self) -> str:
        return self.pointee if self.written else f"{self.pointee} const"

    @property
    def outside(self) -> str:
        return self.place.then(self.address).outside

    def capture(self, p: Program) -> None:
        p.body += block("if (t == 0)", self.place.around(self.anchor))

    def link(self) -> Link:
        return Link(f"{self.qualified} *", self.outside, self.place.static)


def holder(p: Program, inner: Type, target: Target, written: bool = False) -> Place:
    """Makes a variable that holds a pointer or a view to the target."""
    return p.place(inner, written, late=not target.place.static)


def route(p: Program, target: Target, indirect: bool = False) -> Place:
    """Returns an expression for the target's address. An `indirect` one does not name it."""
    in_lambda = p.shape == "lambda"
    kind = p.weighted(
        {
            "by name": 0 if indirect else 12,
            "pointer": 5,
            "reference member": 2 if in_lambda or target.place.static else 0,
            "local reference": 3 if in_lambda else 0,
            "span": 3 if target.length else 0,
        }
    )
    p.features.append(kind)
    if kind == "by name":
        return target.place.then(target.address)
    # A view brings its elements, and a reference its object, without help.
    brings_itself = kind == "span" or (kind == "local reference" and not target.length)
    if not brings_itself or target.written or p.chance(0.4):
        target.capture(p)

    if kind == "pointer":
        return holder(p, target.link(), target)
    if kind == "span":
        view = f"std::span<{target.qualified}>"
        if target.qualified == "char const":
            view = "std::string_view"
        link = Link(view, f"{view}({target.outside}, {target.length})", target.place.static)
        return holder(p, link, target).then("@.data()")
    name = p.name("r")
    if kind == "local reference":
        p.setup.append(f"{target.qualified} &{name} = *{target.outside};")
        p.by_reference.append(name)
        return Place(f"(&{name})", target.outside)
    if target.place.static:
        struct = struct_around(p, Reference(target.qualified, f"*{target.outside}", True))
        return struct.enter(p, p.place(struct)).then("(&@)")
    # The member binds to what this pointer points to when its object is made.
    p.declarations.append(f"{target.qualified} *{name};")
    p.setup.append(f"{name} = {target.outside};")
    struct = struct_around(p, Reference(target.qualified, f"*{name}", False))
    return struct.enter(p, p.place(struct, only_way="local")).then("(&@)")


def through_function(p: Program, pointer: str, body: Lines) -> Lines:
    """Moves statements that use only h, t, n and p into a function, and returns its call."""
    name, rest, call = p.name("use"), "Sum &h, int t, int n", "(p, h, t, n);"
    kind = p.choice(["function", "noinline", "template", "lambda", "recursion", "function pointer"])
    p.features.append(kind)
    if kind == "lambda":
        return [*block(f"auto {name} = [&](auto *p)", body, "};"), f"{name}(p);"]
    if kind == "template":
        p.declarations += block(f"template <class P> void {name}(P p, {rest})", body)
        return [name + call]
    if kind == "recursion":
        deeper = f"if (depth) return {name}(depth - 1, p, h, t, n);"
        p.declarations += block(f"void {name}(int depth, {pointer}p, {rest})", [deeper, *body])
        return [f"{name}(n % 3, p, h, t, n);"]
    attribute = "__attribute__((noinline)) " if kind == "noinline" else ""
    p.declarations += block(f"{attribute}void {name}({pointer}p, {rest})", body)
    if kind != "function pointer":
        return [name + call]
    p.declarations.append(f"void not_{name}({pointer}p, {rest}) {{ h = 0; }}")
    if p.chance(0.5):
        return [f"(n == {p.n} ? {name} : not_{name}){call}"]
    p.declarations.append(f"constexpr decltype(&{name}) all_{name}[] = {{not_{name}, {name}}};")
    return [f"all_{name}[n == {p.n}]{call}"]


def use(p: Program, target: Target, body: Lines, all_threads: bool = False) -> None:
    """Adds statements to the kernel in which `p` points to the target.

    Only the first thread runs statements that write, unless they are safe for `all_threads`."""
    pointer, place = f"{target.qualified} *", route(p, target)
    if p.chance(0.35):
        body = through_function(p, pointer, body)
    if p.chance(0.3):
        detour = p.choice(list(DETOURS))
        p.features.append(detour)
        steps = [step.format(n=p.n) for step in DETOURS[detour]]
        body = block("", [f"using P = {pointer};", *steps]) + body
    opener = "if (t == 0)" if target.written and not all_threads else ""
    place = replace(place, openers=(opener, *place.openers))
    p.body += place.around([f"{pointer}p = {place.inside};", *body])

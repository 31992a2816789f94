"""One program: its variables, the ways by which its kernel reaches them, and its source."""

from datatypes import Either, Sequence, Type
from nesting import WRITEBACK, is_array, layers_around, struct_around
from source import Choices, Lines, Place, block

STATIC_WAYS = {
    "global": 10,
    "const": 4,
    "manual": 3,
    "static member": 1,
    "static local": 2,
    "global reference": 1,
    "temporary": 1,
}
LAMBDA_WAYS = {"local": 10, "launcher's static": 2, "parameter": 7, "this": 6}


def namespace(seed: int) -> str:
    # The last underscore ends the number within a mangled name.
    return f"seed_{seed}_"


class Program(Choices):
    """The kernel's code goes in `body`. It has the checksum h, the thread t and the number n."""

    def __init__(self, seed: int, marks_views_and_kernels: bool) -> None:
        super().__init__(seed)
        self.number_of_seed = seed
        self.marks_views = marks_views_and_kernels
        self.marks_kernel = self.chance(0.1) and marks_views_and_kernels
        self.shape = self.weighted({"lambda": 6, "kernel": 2, "kernel and function": 2})
        self.blocks, self.threads = self.choice([(1, 1), (1, 4), (2, 3), (1, 33)])
        self.features: list[str] = []
        # The reasons for which Ferry may refuse the program.
        self.doubts: list[str] = []
        self.body: Lines = []
        # The launching function: what it runs first, its snapshot, and what precedes each launch.
        self.setup: Lines = []
        self.snapshot: Lines = []
        self.touches: Lines = []
        # Its class's members, its parameters, and what its caller declares and passes.
        self.members: Lines = []
        self.parameters: Lines = []
        self.caller: Lines = []
        self.passed: Lines = []
        # Names to capture, and the declarations of those that a kernel would take as arguments.
        self.by_reference: list[str] = []
        self.by_value: dict[str, str] = {}

    def place(
        self,
        inner: Type,
        written: bool = False,
        shared: bool = False,
        late: bool = False,
        only_way: str = "",
    ) -> Place:
        """Makes a variable with an `inner` somewhere in it, and returns the way to that.

        A `shared` object is the same for the kernel as for the host, and so no copy in an
        argument. A `late` one is set up from addresses that are not known before main starts."""
        ways = {**STATIC_WAYS, **(LAMBDA_WAYS if self.shape == "lambda" else {})}
        ways |= {"value": 6, "view": 5 if written else 2}
        needs_mark = written and not self.marks_kernel
        mark_a_member = needs_mark and self.chance(0.3)
        layers = layers_around(self, inner, mark_a_member)
        mark = WRITEBACK if needs_mark and not mark_a_member else ""
        outer = layers[-1]
        if inner.linked and any(isinstance(each, Either) and each.union for each in layers):
            self.doubts.append("a pointer in a union")

        constant = outer.literal or (outer.movable and not is_array(outer))
        allowed = {
            "const": constant and not written and not late,
            "manual": not written,
            "value": outer.copyable and outer.movable and not (written or shared or outer.linked),
            "view": self.marks_views or not mark,
            "temporary": not is_array(outer),
        }
        way = only_way or self.weighted({w: ways[w] for w in ways if allowed.get(w, True)})
        if way in ("value", "view") and (is_array(outer) or outer.name == "bool"):
            layers.append(struct_around(self, outer))
        if way == "view":
            layers.append(Sequence(self, "span", layers[-1], self.randint(1, 3)))
        self.features.append(way)

        outer = layers[-1]
        e = self.declare(way, outer, mark)
        if way != "const":
            self.setup += outer.setup(e, "true")
        self.snapshot.append(f"S.memory(&{e}, sizeof({e}));")
        self.snapshot += outer.each(e, lambda part, x: part.record(x, way != "const"))
        place = Place(e, e, static=way in ("global", "const", "manual", "static member"))
        for layer in reversed(layers[1:]):
            place = layer.enter(self, place)
        return place

    def declare(self, way: str, outer: Type, mark: str) -> str:
        """Declares a variable, and returns the expression that names it."""
        name, kind = self.name("v"), outer.name
        variable = f"{kind} {name}{{}};"
        match way:
            case "global":
                linkage = self.choice(["", "static ", "inline "])
                self.declarations.append(f"{mark}{linkage}{variable}")
            case "const" if outer.literal:
                self.declarations.append(f"{kind} const {name} = {outer.initializer(self)};")
            case "const":
                start = [f"Random R{{{self.getrandbits(32)}}};", f"{kind} x{{}};"]
                body = [*start, *outer.setup("x", "true"), "return x;"]
                self.declarations += block(f"{kind} make_{name}()", body)
                self.declarations.append(f"{kind} const {name} = make_{name}();")
            case "manual":
                self.declarations.append(f"[[ferry::manual]] {variable}")
                self.touches.append(f"TOUCH({name});")
            case "static member":
                self.declarations.append(f"struct Of_{name} {{ {mark}static inline {variable} }};")
                return f"Of_{name}::{name}"
            case "static local":
                body = [f"{mark}static {variable}", f"return {name};"]
                self.declarations += block(f"{kind} &get_{name}()", body)
                return f"get_{name}()"
            case "global reference":
                self.declarations += [variable, f"{mark}{kind} &to_{name} = {name};"]
                return f"to_{name}"
            case "temporary":
                self.declarations.append(f"using Of_{name} = {kind};")
                self.declarations.append(f"{mark}Of_{name} &&{name} = Of_{name}{{}};")
            case "launcher's static":
                self.setup.append(f"{mark}static {variable}")
            case "local":
                self.setup.append(f"{mark}{variable}")
                self.by_reference.append(name)
            case "value":
                self.setup.append(variable)
                self.by_value[name] = f"{kind} {name}"
            case "this":
                self.members.append(f"{mark}{variable}")
            case "parameter":
                self.caller.append(self.choice(["", "static "]) + variable)
                self.parameters.append(f"{mark}{kind} &{name}")
                self.passed.append(name)
                self.by_reference.append(name)
            case "view":
                assert isinstance(outer, Sequence)
                self.caller.append(f"{outer.element.name} {name}[{outer.length}]{{}};")
                self.parameters.append(f"{mark if self.shape == 'lambda' else ''}{kind} {name}")
                self.passed.append(name)
                self.by_value[name] = f"{mark}{kind} {name}"
        return name

    def captures(self) -> str:
        references = [f"&{name}" for name in self.by_reference] + ["this"] * bool(self.members)
        values = list(self.by_value)
        return ", ".join(self.choice([["&", *values], ["=", *references], references + values]))

    def source(self) -> str:
        """The program's namespace, in which `run` makes the comparison."""
        code = ["Sum h = 1;", *self.body]
        head = f"{WRITEBACK if self.marks_kernel else ''}__global__ void kernel(Sum *out, int n"
        if self.shape == "lambda":
            kernel = [
                f"template <class Body> {head}, Body body) {{ out[THREAD] = body(THREAD, n); }}"
            ]
            opener = f"auto body = [{self.captures()}](int t, int n)"
            closure = block(opener, [*code, "return h;"], "};")
            to_body, to_kernel = "", ", body"
        else:
            closure = []
            to_body = to_kernel = "".join(f", {name}" for name in self.by_value)
            declared = "".join(f", {each}" for each in self.by_value.values())
            unmarked = declared.replace(WRITEBACK, "")
            kernel = block(f"Sum body(int t, int n{unmarked})", [*code, "return h;"])
            if self.shape != "kernel":
                code = [f"Sum h = body(t, n{to_body});"]
            kernel += block(f"{head}{declared})", ["int t = THREAD;", *code, "out[t] = h;"])

        each_round = [
            "snapshot(T.before());",
            f"for (int t = 0; t < {self.blocks * self.threads}; ++t)",
            f"  T.HostSums[t] = body(t, {self.n}{to_body});",
            "snapshot(T.afterHost());",
            "T.restore();",
            *self.touches,
            f"LAUNCH(kernel, {self.blocks}, {self.threads}, T.DeviceSums, {self.n}{to_kernel});",
            "snapshot(T.afterKernel());",
        ]
        launcher = block(
            f"void launch({', '.join(['Trial &T', *self.parameters])})",
            [
                f"Random R{{{self.number_of_seed}}};",
                *self.setup,
                *closure,
                *block("auto snapshot = [&](Snapshot &S)", self.snapshot, "};"),
                *block("while (T.nextRound())", each_round),
            ],
        )
        call = [f"launch({', '.join(['T', *self.passed])});"]
        if self.members:
            launcher = block("struct Owner", self.members + launcher, "};")
            on_heap = ["Owner *owner = new Owner;", f"owner->{call[0]}", "delete owner;"]
            call = self.choice([[f"Owner().{call[0]}"], on_heap])

        notes = [f"// Features: {', '.join(self.features)}."]
        notes += [f"// Ferry may refuse this for {doubt}." for doubt in self.doubts]
        run = block("void run(Trial &T)", self.caller + call)
        lines = [*self.declarations, *kernel, *launcher, *run]
        return "\n".join([*notes, f"namespace {namespace(self.number_of_seed)} {{", *lines, "}\n"])

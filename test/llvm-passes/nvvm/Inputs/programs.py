"""Writes functions for compare.cpp to run: programs.py edges|random|odd TARGET [SEED [COUNT]]

Each takes three operands from `in` and stores its result at `out`, with NaNs made
alike. Its name starts with the type of the operands. TARGET chooses those that
can be compiled: `host` and `nvvm` have all, `nvptx` those that LLVM's back end
gets right, and `lowered` those that are lowered to plain instructions. `odd` programs
are random ones with odd widths, also in signatures and variables.
"""

import random
import re
import sys

BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
INTEGERS = ["i8", "i16", "i32", "i64", "i128"]
SUFFIX = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
functions = []
definitions = []


def mangle(kind):
    if vector := re.fullmatch(r"<(\d+) x (\w+)>", kind):
        return f"v{vector[1]}{mangle(vector[2])}"
    return SUFFIX.get(kind, kind)


def call(name, result, *operands, types=None):
    suffix = ".".join(map(mangle, types or [result]))
    return f"call {result} @llvm.{name}.{suffix}({', '.join(operands)})"


def tidy(value, kind, name):
    """Instructions that define `name` as the value, with one NaN for all."""
    if kind not in BITS:
        return [f"{name} = bitcast {kind} {value} to {kind}"]
    # By its bits, since an optimizer may take one NaN for another.
    integer, infinity = f"i{BITS[kind]}", f"bitcast ({kind} 0x7FF0000000000000 to i{BITS[kind]})"
    return [
        f"{name}.bits = bitcast {kind} {value} to {integer}",
        f"{name}.size = and {integer} {name}.bits, {2 ** (BITS[kind] - 1) - 1}",
        f"{name}.nan = icmp ugt {integer} {name}.size, {infinity}",
        f"{name}.same = select i1 {name}.nan, {integer} -1, {integer} {name}.bits",
        f"{name} = bitcast {integer} {name}.same to {kind}",
    ]


def case(name, kind, result, *lines, nvptx=True, plain=False, rough=False):
    """The last line is an expression of %a, %b and %c. `rough` allows a few ulps."""
    element = kind.split(" x ")[-1].rstrip(">")
    body = [f"%p{v} = getelementptr i8, ptr %in, i64 {16 * i}" for i, v in enumerate("abc")]
    body += [f"%{v} = load {kind}, ptr %p{v}, align 16" for v in "abc"]
    body += [*lines[:-1], f"%result = {lines[-1]}", *tidy("%result", result, "%tidy")]
    body += [f"store {result} %tidy, ptr %out, align 16", "ret void"]
    label = re.sub(r"\W+", "_", f"{element}_{name}_{mangle(kind)}") + "_rough" * rough
    functions.append((label, body, nvptx, plain))


def integer_edges(t):
    a, b, c = f"{t} %a", f"{t} %b", f"{t} %c"
    scalar = t in INTEGERS
    for name in ["smax", "smin", "umax", "umin", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]:
        case(name, t, t, call(name, t, a, b), plain=True)
    for name in ["abs", "ctlz", "cttz"]:
        case(name, t, t, call(name, t, a, "i1 false"), plain=name == "abs")
    for name in ["ctpop", "bitreverse"] + ["bswap"] * (t not in ("i8", "<4 x i8>")):
        case(name, t, t, call(name, t, a))
    for name in ["fshl", "fshr"]:
        case(name, t, t, call(name, t, a, b, c), plain="i32" not in t)
    case("freeze", t, t, f"freeze {a}")
    if not scalar:
        element = t.split(" x ")[1][:-1]
        for name in ["add", "mul", "and", "xor", "smax", "umin"]:
            case(
                f"reduce.{name}",
                t,
                element,
                call(f"vector.reduce.{name}", element, a, types=[t]),
                plain=True,
            )
        return
    for name in ["scmp", "ucmp"]:
        case(name, t, "i8", call(name, "i8", a, b, types=["i8", t]), plain=True)
    for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"]:
        pair = f"{{ {t}, i1 }}"
        both = call(f"{name}.with.overflow", pair, a, b, types=[t])
        case(
            f"{name}.overflow",
            t,
            t,
            f"%p = {both}",
            f"%v = extractvalue {pair} %p, 0",
            f"%o = extractvalue {pair} %p, 1",
            f"select i1 %o, {t} 77, {t} %v",
        )
    safe = [f"%up = add {b}, 1", f"%bad = icmp ule {t} %up, 1", f"%d = select i1 %bad, {t} 3, {b}"]
    for name in ["udiv", "sdiv", "urem", "srem"]:
        case(name, t, t, *safe, f"{name} {a}, %d")
    for real in ["half", "float", "double"]:
        for name in ["sitofp", "uitofp"]:
            case(f"{name}.{real}", t, real, f"{name} {a} to {real}", nvptx=t != "i128")
    case("unaligned", t, t, "%q = getelementptr i8, ptr %in, i64 3", f"load {t}, ptr %q, align 1")


def class_edges(t, on_host):
    kind, value, start = t, "%a", []
    if on_host and t == "bfloat":
        # x86 passes a bfloat through __truncsfbf2, and libgcc's quiets a signalling NaN.
        # The float with the same leading bits is of the same class.
        kind, value = "float", "%wide"
        start = [
            "%bits = load i16, ptr %pa",
            "%low = zext i16 %bits to i32",
            "%high = shl i32 %low, 16",
            "%wide = bitcast i32 %high to float",
        ]
    for mask in [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 3, 96, 264, 504, 516, 926]:
        test = call("is.fpclass", "i1", f"{kind} {value}", f"i32 {mask}", types=[kind])
        case(f"class{mask}", t, "i8", *start, f"%t = {test}", "zext i1 %t to i8", plain=True)


def float_edges(t, on_host):
    a, b, c = f"{t} %a", f"{t} %b", f"{t} %c"
    wide = t in ("float", "double")
    for name in ["fadd", "fsub", "fmul", "fdiv"]:
        case(name, t, t, f"{name} {a}, %b")
    case("frem", t, t, f"frem {a}, %b", nvptx=False)
    case("fneg", t, t, f"fneg {a}", plain=wide)
    case("unfused", t, t, f"%m = fmul {a}, %b", f"fsub {t} %m, %c")
    for name in ["oeq", "olt", "ule", "une", "uno"]:
        case(f"fcmp.{name}", t, "i8", f"%t = fcmp {name} {a}, %b", "zext i1 %t to i8")
    for name in [
        "fabs",
        "floor",
        "ceil",
        "trunc",
        "rint",
        "nearbyint",
        "round",
        "roundeven",
        "sqrt",
    ]:
        case(name, t, t, call(name, t, a))
    for name in ["minimum", "maximum"]:
        case(name, t, t, call(name, t, a, b), plain=wide, nvptx=t != "double")
    case("copysign", t, t, call("copysign", t, a, b))
    for name in ["minnum", "maxnum"]:
        quiet = [*tidy("%a", t, "%x"), *tidy("%b", t, "%y")]
        case(name, t, t, *quiet, f"%m = {call(name, t, f'{t} %x', f'{t} %y')}", f"fadd {t} %m, 0.0")
    class_edges(t, on_host)
    for integer in ["i8", "i32", "i64", "i128"]:
        for name in ["fptosi", "fptoui"]:
            case(
                f"{name}.{integer}",
                t,
                integer,
                call(f"{name}.sat", integer, a, types=[integer, t]),
                nvptx=integer != "i128",
                plain=wide,
            )
    for other, bits in BITS.items():
        if bits != BITS[t]:
            case(
                f"to.{other}",
                t,
                other,
                f"{'fpext' if bits > BITS[t] else 'fptrunc'} {a} to {other}",
            )
    if not wide:
        return
    case("fma", t, t, call("fma", t, a, b, c))
    # One fusible operation makes libNVVM fuse, which the others must withstand.
    case("contract", t, t, f"fmul contract {a}, %b")
    small = [
        f"%m = {call('fabs', t, a)}",
        f"%fits = fcmp olt {t} %m, 1.0e6",
        f"%x = select i1 %fits, {a}, {t} 0.5",
    ]
    for name in ["lround", "llrint"]:
        case(name, t, "i64", *small, call(name, "i64", f"{t} %x", types=["i64", t]), nvptx=False)
    case("ldexp", t, t, call("ldexp", t, a, "i32 -140", types=[t, "i32"]), nvptx=False)
    for name, second in [("frexp", "i32"), ("modf", t)]:
        pair = f"{{ {t}, {second} }}"
        both = call(name, pair, f"{t} %x", types=[t, second][: 1 + (second != t)])
        for index, part in enumerate([t, second]):
            case(
                f"{name}{index}",
                t,
                part,
                *small,
                f"%p = {both}",
                f"extractvalue {pair} %p, {index}",
                nvptx=False,
            )
    for name in [
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "exp",
        "exp2",
        "exp10",
        "log",
        "log2",
        "log10",
    ]:
        case(name, t, t, call(name, t, a), nvptx=False, rough=True)
    for name in ["pow", "atan2"]:
        quiet = [*tidy("%a", t, "%x"), *tidy("%b", t, "%y")]
        case(name, t, t, *quiet, call(name, t, f"{t} %x", f"{t} %y"), nvptx=False, rough=True)


def atomic_edges(t):
    """Each works in the middle of `out`, whose other bytes must stay as they are."""
    size = (BITS.get(t) or int(t[1:])) // 8
    start = [f"%at = getelementptr i8, ptr %out, i64 {16 + size % 16}"]
    names = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat"
    if t in BITS:
        # atom.add.f32 flushes denormals.
        names = "xchg fadd fsub fmax fmin"
        start += [f"%x{v} = fadd {t} %{v}, 3.0" for v in "ab"]
        start += [f"%fits{v} = fcmp olt {t} %abs{v}, 1000.0" for v in "ab"]
        start[3:3] = [f"%abs{v} = {call('fabs', t, f'{t} %x{v}')}" for v in "ab"]
        start += [f"%v{v} = select i1 %fits{v}, {t} %x{v}, {t} 1.0" for v in "ab"]
    else:
        start += [f"%v{v} = or {t} %{v}, 0" for v in "ab"]
    start += [f"store {t} %va, ptr %at"]
    for index, order in enumerate(
        ['syncscope("device") monotonic', "seq_cst", 'syncscope("block") acquire']
    ):
        for name in names.split():
            case(
                f"atomic{index}.{name}",
                t,
                t,
                *start,
                f"atomicrmw {name} ptr %at, {t} %vb {order}, align {size}",
                nvptx=False,
            )
        if t not in BITS:
            swap = f"%p = cmpxchg ptr %at, {t} %b, {t} %c {order} monotonic, align {size}"
            pair = f"{{ {t}, i1 }}"
            case(
                f"cmpxchg{index}",
                t,
                t,
                *start,
                swap,
                f"%v = extractvalue {pair} %p, 0",
                f"%o = extractvalue {pair} %p, 1",
                f"select i1 %o, {t} 77, {t} %v",
            )
        store = f"store atomic {t} %vb, ptr %at {order.replace('acquire', 'release')}, align {size}"
        case(
            f"load.store{index}",
            t,
            t,
            *start,
            store,
            f"load atomic {t}, ptr %at {order}, align {size}",
            nvptx=t != "i128",
        )


class RandomProgram:
    """Arithmetic on many widths, through branches, loops, vectors and the stack."""

    KINDS = ("i8", "i16", "i24", "i32", "i32", "i64", "i64", "i128")
    ODD_KINDS = ("i9", "i33", "i48", "i65", "i96", "i129", "i256")
    # What a call may pass besides integers, each with its size in bits.
    VECTORS = (("<3 x i1>", 3), ("<8 x i1>", 8), ("<19 x i1>", 19), ("<3 x i8>", 24))
    VECTORS += (("<5 x i24>", 120), ("<2 x i128>", 256), ("<48 x i32>", 1536))
    VECTORS += (("<2 x i8>", 16), ("<4 x i32>", 128))

    def __init__(self, dice, odd):
        self.odd = odd
        self.dice, self.lines, self.count = (
            dice,
            ["%room = alloca [10 x i64]", "store [10 x i64] zeroinitializer, ptr %room"],
            0,
        )
        self.values = [("i64", f"%{v}") for v in "abc"]

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def put(self, expression):
        name = "%" + self.fresh()
        self.lines.append(f"{name} = {expression}")
        return name

    def pick(self, t):
        if self.dice.random() < 0.15:
            return str(self.dice.choice([0, 1, -1, 7, -128, 127]))
        return self.resize(*self.dice.choice(self.values[-12:]), t)

    def resize(self, kind, value, t):
        if kind == t:
            return value
        widen = self.dice.choice(["zext", "sext"])
        return self.put(f"{'trunc' if int(kind[1:]) > int(t[1:]) else widen} {kind} {value} to {t}")

    def slot(self):
        offset = self.put(f"and i64 {self.pick('i64')}, 48")
        return self.put(f"getelementptr i8, ptr %room, i64 {offset}")

    def real(self, t):
        kind = self.dice.choice(list(BITS))
        x, y, z = (self.put(f"sitofp i16 {self.pick('i16')} to {kind}") for _ in range(3))
        for other in (y, z):
            x = self.put(
                f"{self.dice.choice(['fadd', 'fsub', 'fmul', 'fdiv'])} {kind} {x}, {other}"
            )
        x = self.put(
            call(self.dice.choice(["round", "floor", "fabs", "roundeven"]), kind, f"{kind} {x}")
        )
        self.values.append(
            ("i32", self.put(call("fptosi.sat", "i32", f"{kind} {x}", types=["i32", kind])))
        )
        return f"xor {t} {self.pick(t)}, {self.pick(t)}"

    def vector(self, t):
        kind = self.dice.choice(["<8 x i8>", "<4 x i16>", "<2 x i32>"])
        x, y = (self.put(f"bitcast i64 {self.pick('i64')} to {kind}") for _ in range(2))
        x = self.put(f"{self.dice.choice(['add', 'mul', 'xor'])} {kind} {x}, {y}")
        x = self.put(
            call(self.dice.choice(["umin", "sadd.sat"]), kind, f"{kind} {x}", f"{kind} {y}")
        )
        self.values.append(("i64", self.put(f"bitcast {kind} {x} to i64")))
        return f"add {t} {self.pick(t)}, {self.pick(t)}"

    def call(self, t):
        """Passes values of unusual types to a new function, directly or through a pointer."""
        (result, width), *given = self.dice.choices(self.shapes(), k=self.dice.randint(2, 4))
        whole, name = f"i{width}", f"@callee{len(definitions)}"
        callee, parameters, arguments = RandomProgram(self.dice, self.odd), [], []
        callee.values, total = [], "1"
        for number, (kind, bits) in enumerate(given):
            value = self.put(f"bitcast i{bits} {self.spread(bits)} to {kind}")
            passed, got = kind, f"%p{number}"
            match self.dice.randrange(4):
                case 0:
                    passed, place = f"ptr byval({kind}) align 1", f"%{self.fresh()}"
                    self.lines.insert(0, f"{place} = alloca {kind}")
                    self.lines.append(f"store {kind} {value}, ptr {place}")
                    value, got = place, callee.put(f"load {kind}, ptr {got}, align 1")
                case 1:
                    passed = self.dice.choice(["{ i8, %s }", "<{ i8, %s }>"]) % kind
                    value = self.put(f"insertvalue {passed} zeroinitializer, {kind} {value}, 1")
                    got = callee.put(f"extractvalue {passed} {got}, 1")
            parameters.append(f"{passed} %p{number}")
            arguments.append(f"{passed} {value}")
            callee.fold(callee.put(f"bitcast {kind} {got} to i{bits}"), bits)
            total = callee.put(f"add {whole} {total}, {callee.spread(width)}")
        callee.lines.append(f"ret {result} {callee.put(f'bitcast {whole} {total} to {result}')}")
        head = f"define internal {result} {name}({', '.join(parameters)}) noinline {{"
        definitions.append("\n".join([head, *callee.lines, "}"]))
        if self.dice.random() < 0.5:
            place = f"%{self.fresh()}"
            self.lines.insert(0, f"{place} = alloca ptr")
            self.lines.append(f"store volatile ptr {name}, ptr {place}")
            name = self.put(f"load volatile ptr, ptr {place}")
        value = self.put(f"call {result} {name}({', '.join(arguments)})")
        self.fold(self.put(f"bitcast {result} {value} to {whole}"), width)
        return f"add {t} {self.resize(*self.values[-1], t)}, {self.pick(t)}"

    def table(self, t):
        """Reads a member of a new variable, whose rows have padding."""
        members = self.dice.choices(self.shapes(), k=3)
        row, name = f"{{ {', '.join(kind for kind, _ in members)} }}", f"@table{len(definitions)}"
        rows = [f"{row} {{ {', '.join(self.constant(*m) for m in members)} }}" for _ in range(2)]
        definitions.append(f"{name} = global [2 x {row}] [{', '.join(rows)}]")
        index = self.put(f"and i64 {self.pick('i64')}, 1") if self.dice.random() < 0.7 else "1"
        for number, (kind, bits) in enumerate(members):
            at = f"getelementptr {row}, ptr {name}, i64 {index}, i32 {number}"
            at = at.replace(" ", " (", 1) + ")" if index == "1" else self.put(at)
            value = self.put(f"load volatile {kind}, ptr {at}, align 1")
            self.fold(self.put(f"bitcast {kind} {value} to i{bits}"), bits)
        return f"add {t} {self.resize(*self.values[-1], t)}, {self.pick(t)}"

    def constant(self, kind, bits):
        if vector := re.fullmatch(r"<(\d+) x i(\d+)>", kind):
            parts = (self.constant(f"i{vector[2]}", int(vector[2])) for _ in range(int(vector[1])))
            return f"{kind} <{', '.join(parts)}>"
        return f"{kind} {self.dice.getrandbits(bits)}"

    def shapes(self):
        return [*self.VECTORS, *((k, int(k[1:])) for k in ("i1", *self.KINDS, *self.ODD_KINDS))]

    def spread(self, bits):
        """The last value, repeated to fill so many bits."""
        t = f"i{bits}"
        value = self.resize(*self.values[-1], t)
        for shift in (61, 127, 509, 997):
            if shift < bits:
                value = self.put(f"xor {t} {value}, {self.put(f'shl {t} {value}, {shift}')}")
        return value

    def fold(self, value, bits):
        """Adds a value of 64 bits that depends on all of these bits."""
        total = self.values[-1][1] if self.values and self.values[-1][0] == "i64" else "0"
        for shift in range(0, bits, 64):
            part = self.resize(f"i{bits}", self.put(f"lshr i{bits} {value}, {shift}"), "i64")
            total = self.put(f"add i64 {self.put(f'mul i64 {total}, 31')}, {part}")
        self.values.append(("i64", total))

    def expression(self, t):
        x, y, choice = self.pick(t), self.pick(t), self.dice.choice
        match self.dice.randrange(14 if self.odd else 11):
            case 0 | 1 | 2:
                return f"{choice(['add', 'sub', 'mul', 'and', 'or', 'xor', 'xor', 'add'])} {t} {x}, {y}"
            case 3:
                return f"{choice(['shl', 'lshr', 'ashr'])} {t} {x}, {self.put(f'urem {t} {y}, {t[1:]}')}"
            case 4:
                half = self.put(f"lshr {t} {y}, 2")
                return f"{choice(['udiv', 'sdiv', 'urem', 'srem'])} {t} {x}, {self.put(f'add {t} {half}, 1')}"
            case 5:
                return call(
                    choice(["smax", "umin", "uadd.sat", "ssub.sat"]), t, f"{t} {x}", f"{t} {y}"
                )
            case 6 if int(t[1:]) != 129:  # The back end for x86 fails on this one.
                return call(
                    choice(["fshl", "fshr"]), t, f"{t} {x}", f"{t} {y}", f"{t} {self.pick(t)}"
                )
            case 7:
                test = self.put(f"icmp {choice(['eq', 'ult', 'sgt', 'sle'])} {t} {x}, {y}")
                return f"select i1 {test}, {t} {self.pick(t)}, {t} {self.put(f'freeze {t} {x}')}"
            case 8:
                self.lines.append(f"store i64 {self.pick('i64')}, ptr {self.slot()}, align 8")
                # Loading part of a byte is defined only after a store of that type.
                whole = f"i{-(-int(t[1:]) // 8) * 8}"
                loaded = self.put(f"load {whole}, ptr {self.slot()}, align 8")
                return f"or {t} {self.resize(whole, loaded, t)}, 0"
            case 9:
                return self.real(t)
            case 11 | 12:
                return self.call(t)
            case 13:
                return self.table(t)
        return self.vector(t)

    def block(self, depth):
        for _ in range(self.dice.randint(3, 9)):
            if depth and self.dice.random() < 0.25:
                self.region(depth - 1)
            else:
                t = self.dice.choice(self.KINDS + self.ODD_KINDS * self.odd)
                self.values.append((t, self.put(self.expression(t))))

    def region(self, depth):
        """A loop that runs up to three times, and perhaps never."""
        before, head, body, latch, after = (self.fresh() for _ in range(5))
        times, first, outer = (
            self.put(f"and i32 {self.pick('i32')}, 3"),
            self.pick("i64"),
            list(self.values),
        )
        self.lines += [f"br label %{before}", f"{before}:", f"br label %{head}", f"{head}:"]
        index = self.put(f"phi i32 [ 0, %{before} ], [ %{latch}.index, %{latch} ]")
        carried = self.put(f"phi i64 [ {first}, %{before} ], [ %{latch}.value, %{latch} ]")
        self.lines += [
            f"br i1 {self.put(f'icmp ult i32 {index}, {times}')}, label %{body}, label %{after}",
            f"{body}:",
        ]
        self.values += [("i32", index), ("i64", carried)]
        self.block(depth)
        last = self.pick("i64")
        self.lines += [f"br label %{latch}", f"{latch}:", f"%{latch}.index = add i32 {index}, 1"]
        self.lines += [
            f"%{latch}.value = add i64 {last}, {carried}",
            f"br label %{head}",
            f"{after}:",
        ]
        self.values = [*outer, ("i64", carried)]

    def write(self, name):
        self.block(2)
        self.block(2)
        total = "%a"
        for kind, value in self.values:
            self.values = [(kind, value)]
            total = self.put(f"add i64 {self.put(f'mul i64 {total}, 31')}, {self.pick('i64')}")
        case(name, "i64", "i64", *self.lines, f"add i64 {total}, 0", nvptx=not self.odd)


def main(what, target, seed="1", count=None):
    if what == "edges":
        for t in [*INTEGERS, "<4 x i8>", "<2 x i16>", "<4 x i32>"]:
            integer_edges(t)
        for t in BITS:
            float_edges(t, target == "host")
        for t in [*INTEGERS, *BITS]:
            atomic_edges(t)
    else:
        for number in range(int(count or (16 if what == "odd" else 60))):
            dice = random.Random(f"{seed}.{number}")
            RandomProgram(dice, odd=what == "odd").write(f"random{number}")

    print(
        f'target triple = "{"x86_64-unknown-linux-gnu" if target == "host" else "nvptx64-nvidia-cuda"}"'
    )
    chosen = [
        (name, body)
        for name, body, nvptx, plain in functions
        if {"nvptx": nvptx, "lowered": plain}.get(target, True)
    ]
    for name, body in chosen:
        if target in ("host", "lowered"):
            print(f"define void @{name}(ptr %in, ptr %out) {{")
        else:
            print(f"define ptx_kernel void @{name}(ptr %ins, ptr %outs) {{")
            print("%row = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()")
            print("%in = getelementptr [48 x i8], ptr %ins, i32 %row")
            print("%out = getelementptr [48 x i8], ptr %outs, i32 %row")
        print(*body, "}", sep="\n")
    print(*definitions, sep="\n")


main(*sys.argv[1:])

"""What kernels do. Each action makes data of its own, and adds statements to the kernel."""

from collections.abc import Callable

from datatypes import Atomic, Either, Link, Maybe, Member, Scalar, Sequence, Struct, Type
from nesting import any_type, bit_field, bystanders, integer, scalar, sequence
from pointers import Target, holder, route, use
from program import Program
from source import Lines, Place, block

Action = Callable[[Program], None]
ACTIONS: dict[Action, int] = {}


def action(weight: int) -> Callable[[Action], Action]:
    def register(function: Action) -> Action:
        ACTIONS[function] = weight
        return function

    return register


def generate(seed: int, marks_views_and_kernels: bool) -> Program:
    p = Program(seed, marks_views_and_kernels)
    # With many actions, one that makes the analysis give up would hide the faults of the others.
    for _ in range(p.weighted({1: 80, 2: 20})):
        chosen = p.weighted(ACTIONS)
        p.features.append(chosen.__name__)
        chosen(p)
    return p


def touch(part: Type, e: str, written: bool) -> Lines:
    return part.read(e) + (part.write(e) if written else [])


def add(p: Program, place: Place, body: Lines, written: bool) -> None:
    p.body += block("if (t == 0)" if written else "", place.around(body))


def elements(p: Program, element: Type, length: int, written: bool) -> Target:
    """Makes an array or a container. The target's anchor reads only its last element."""
    whole = sequence(p, element, length)
    place = whole.for_elements(p.place(whole, written, shared=True))
    anchor = element.read(f"{place.inside}[{length - 1}]")
    return Target(place, element.name, "(&@[0])", anchor, written, length)


def small_struct(p: Program) -> Struct:
    return Struct(p, [Member(p.name("m"), scalar(p)) for _ in range(p.randint(2, 3))])


@action(8)
def everything(p: Program) -> None:
    whole, written = any_type(p), p.chance(0.4)
    place = p.place(whole, written)
    add(p, place, touch(whole, place.inside, written), written)


@action(8)
def some_members(p: Program) -> None:
    members = bystanders(p, 1, 3) + [Member(p.name("m"), bit_field(p)) for _ in range(2)]
    p.shuffle(members)
    written = p.chance(0.5)
    place = p.place(Struct(p, members), written)
    for member in p.sample(members, 2):
        add(p, place, touch(member.type, f"{place.inside}.{member.name}", written), written)


@action(22)
def walk(p: Program) -> None:
    element = small_struct(p) if p.chance(0.3) else scalar(p)
    length, written = p.choice([2, 3, 4, 7, 18, 40, 700]), p.chance(0.45)
    if length == 700 and not written:
        length = 70
    at, count = p.number(p.randrange(length)), p.number(length)
    back = p.number(p.randint(1, length))
    loop, e = p.choice(
        [
            ("", f"p[{at}]"),
            (f"if (auto *end = p + {count})", f"end[-{back}]"),
            (f"for (auto *q = p; q != p + {count}; ++q)", "(*q)"),
            (f"for (auto *q = p + {count}; q > p; --q)", "q[-1]"),
            (f"for (int k = {at}; k < {count}; k += {p.number(p.randint(2, 3))})", "p[k]"),
            (f"for (int k = {at}; k >= 0; --k)", "p[k]"),
            ("for (unsigned char k = 250; k != 3; ++k)", f"p[k % {length}]"),
            (f"for (auto &x : std::span(p, {count}).subspan({at}))", "x"),
            (f"if (int k = h % {length}; true)", "p[k]"),
            (f"if (auto *q = (decltype(p))((const char *)p + {at} * sizeof *p))", "(*q)"),
        ]
    )
    use(p, elements(p, element, length, written), block(loop, touch(element, e, written)))


@action(4)
def one_element_for_each_thread(p: Program) -> None:
    element, stride = scalar(p), p.randint(1, 3)
    target = elements(p, element, p.blocks * p.threads * stride + 1, written=True)
    body = block(p.choice(["", "if (t % 3 != 1)"]), touch(element, f"p[t * {stride}]", True))
    use(p, target, body, all_threads=True)


@action(4)
def flat_pointer(p: Program) -> None:
    number, rows, written = integer(p), p.randint(2, 4), p.chance(0.5)
    row: Type = Sequence(p, "array", number, 3)
    address = "(&@[0][0])"
    if p.chance(0.5):
        row, address = Struct(p, [Member(name, number) for name in "xyz"]), "(&@[0].x)"
    whole = elements(p, row, rows, written)
    target = Target(whole.place, number.name, address, whole.anchor, written, rows * 3)
    loop = f"for (int k = {p.number(p.randrange(rows * 3))}; k < {rows * 3}; ++k)"
    use(p, target, block(loop, touch(number, "p[k]", written)))


@action(8)
def bytes_of_numbers(p: Program) -> None:
    number, length, written = integer(p), p.randint(8, 20), p.chance(0.5)
    start, size = p.number(p.randint(0, 3)), p.number(p.randint(1, 4))
    raw = f"((unsigned char *)p + {start})"
    reads = [
        ["Sum word = 0;", f"memcpy(&word, {raw}, {size});", "mix(h, word);"],
        [f"mix(h, memcmp({raw}, p + 4, {size}) < 0);"],
        [f"for (int k = 0; k < {size}; ++k) mix(h, {raw}[k]);"],
        [f"mix(h, std::max_element(p, p + {p.number(length)}) - p);"],
    ]
    writes = [
        [f"memset({raw}, n, {size});"],
        [f"memcpy({raw}, &h, {size});"],
        [f"memmove(p + 1, p, {size} * sizeof *p);"],
        [f"{raw}[{size}] ^= 0x5a;"],
        [f"std::reverse(p + {start}, p + {p.number(length)});"],
        [f"std::copy_n(p + 4, {size}, p);"],
    ]
    use(p, elements(p, number, length, written), p.choice(writes if written else reads))


@action(10)
def cast_to_enclosing_object(p: Program) -> None:
    """Goes from a base or a member to the object that holds it."""
    written, length = p.chance(0.35), p.randint(2, 6)
    kind = p.weighted({"array": 6, "vector": 1})
    wanted = Member("wanted", Sequence(p, kind, integer(p), length))
    members = [*bystanders(p, 0, 1), wanted]
    part = Struct(p, [Member("id", Scalar("int"))])
    how = p.choice(["derived", "CRTP", "container_of", "header"])
    p.features.append(how)
    address = "(&@.part)"
    if how in ("derived", "CRTP"):
        if how == "CRTP":
            # The next name that is made is the derived class's.
            base, derived = p.name("Base"), f"Struct{p.names + 1}"
            cast = "D *self() const { return static_cast<D *>(const_cast<Base *>(this)); }"
            body = ["int id;", cast.replace("Base", base)]
            p.declarations += block(f"template <class D> struct {base}", body, "};")
            part.name = f"{base}<{derived}>"
        whole = Struct(p, members, base=part)
        address = f"(({part.name} *)&@)"
        outer = "p->self()" if how == "CRTP" else f"({whole.name} *)p"
    elif how == "header":
        whole = Struct(p, [Member("part", part), *members])
        outer = f"({whole.name} *)p"
    else:
        members.insert(p.randint(0, len(members)), Member("part", part))
        whole = Struct(p, members)
        outer = f"({whole.name} *)((const char *)p - offsetof({whole.name}, part))"
    if kind == "vector":
        p.doubts.append("a container outside the declared type")
    place = p.place(whole, written, shared=True)
    anchor = [f"mix(h, {place.then(address).inside}->id);"]
    assert isinstance(wanted.type, Sequence)
    e = f"whole->wanted[{p.number(p.randrange(length))}]"
    body = [f"auto *whole = {outer};", *touch(wanted.type.element, e, written)]
    use(p, Target(place, part.name, address, anchor, written), body)


@action(5)
def rounded_address(p: Program) -> None:
    alignment, written = p.choice([8, 16, 32, 64, 128]), p.chance(0.5)
    byte = Scalar("unsigned char")
    up = p.choice(["(# + {0} - 1) & ~uintptr_t({0} - 1)", "(# + {0} - 1) / {0} * {0}"])
    up = p.choice([up, "# + (-# & ({0} - 1))", "((# - 1) | ({0} - 1)) + 1"]).format(alignment)
    if p.chance(0.5):
        raw = Sequence(p, "array", byte, alignment + 8)
        buffer = Struct(p, [Member("raw", raw)], alignment=alignment)
        rounded = up.replace("#", f"uintptr_t(p + {p.number(p.randint(1, alignment))})")
    else:
        # The buffer lies anywhere, and its contents start at the first aligned address in it.
        raw = sequence(p, byte, alignment + 9)
        buffer = Struct(p, [Member("raw", raw)])
        contents = up.replace("#", "uintptr_t(&@.raw[0])")
        buffer.finish_with(
            f"memset(&@.raw[0], 0, {alignment + 9});",
            f'memcpy((void *)({contents}), "contents", 8);',
        )
        rounded = up.replace("#", "uintptr_t(p)")
    place = raw.for_elements(p.place(buffer, written, shared=True))
    anchor = [f"mix(h, {place.inside}.raw[{alignment + 7}] >> 7 & n >> 4);"]
    body = [f"auto *q = (unsigned char *)({rounded});", *touch(byte, f"q[{p.number(5)}]", written)]
    use(p, Target(place, byte.name, "(&@.raw[0])", anchor, written, alignment + 8), body)


@action(10)
def aliases(p: Program) -> None:
    """Reaches one array by two routes, and compares the pointers or writes through one."""
    element, length, written = scalar(p), p.randint(2, 6), p.chance(0.35)
    target = elements(p, element, length, written)
    first, second = route(p, target), route(p, target, indirect=True)
    a, b = (p.number(p.randrange(length)) for _ in range(2))
    body = p.choice(
        [
            ["mix(h, p == q);"],
            [f"mix(h, p + {a} < q + {b});", "mix(h, p <= q);"],
            [f"mix(h, (p + {a}) - q);"],
            [f"mix(h, uintptr_t(p + {a}) - uintptr_t(q));"],
            ["mix(h, (uintptr_t(p) ^ uintptr_t(q)) == 0);"],
            ["mix(h, memcmp(&p, &q, sizeof p) == 0);"],
            block(
                f"for (int k = 0; k < {length}; ++k) if (p + k != q + {a})", element.read("p[k]")
            ),
        ]
    )
    if written:
        body = [*element.read(f"q[{a}]"), *element.write(f"p[{a}]"), *element.read(f"q[{a}]")]
    # A loop over several arrays also meets ones into which q does not point.
    looping = any(opener.startswith("for") for opener in target.place.openers)
    body = [f"auto *p = {first.inside};", f"auto *q = {second.inside};"] + (
        block("if (p == q)", body) if looping else body
    )
    add(p, first, second.around(body), written)


@action(4)
def which_object(p: Program) -> None:
    """Asks which of two variables a pointer points to."""
    kind = small_struct(p) if p.chance(0.5) else scalar(p)
    places = [p.place(kind, shared=True) for _ in range(2)]
    chosen = p.choice(places)
    pointer = route(p, Target(chosen, kind.name, "(&@)", kind.read(chosen.inside)), indirect=True)
    for place in places:
        add(p, place, pointer.around([f"mix(h, {pointer.inside} == &{place.inside});"]), False)


@action(5)
def cursor(p: Program) -> None:
    """Uses a struct with a pointer into its own array."""
    number, length, written = integer(p), p.randint(3, 6), p.chance(0.5)
    top = Member("top", Link(f"{number.name} *", "nullptr", static=False))
    members = [Member("items", sequence(p, number, length)), top, *bystanders(p, 0, 1)]
    p.shuffle(members)
    stack, depth = Struct(p, members), p.randint(1, length)
    stack.finish_with(f"@.top = &@.items[0] + {depth};")
    if depth == length:
        p.doubts.append("a pointer to the end of an array")
    place = p.place(stack, written, shared=True)
    e = place.inside
    body = number.read(f"{e}.items[0]")
    body += block(
        f"for (auto *q = {e}.top; q != &{e}.items[0]; --q)", touch(number, "q[-1]", written)
    )
    add(p, place, body, written)


@action(6)
def copied_pointer(p: Program) -> None:
    """Copies or compares structs that hold a pointer, as bytes."""
    number = integer(p)
    target = elements(p, number, 4, written=p.chance(0.3))
    target.capture(p)
    members = [Member("data", target.link()), Member("size", Scalar("long"))]
    p.shuffle(members)
    key = Struct(p, members)
    place = holder(p, key, target)
    source, word = f"&{place.inside}", p.choice([1, 2, 4, 8])
    words = f"memcpy((char *)&copy + k, (const char *){source} + k, {word});"
    copy = p.choice(
        [
            f"copy = {place.inside};",
            f"memcpy(&copy, {source}, {p.number(16)});",
            f"for (int k = 0; k < {p.number(16)}; k += {word}) {words}",
        ]
    )
    body = [f"{key.name} copy;", copy, *touch(number, f"copy.data[{p.number(2)}]", target.written)]
    if p.chance(0.3):
        p.doubts.append("a comparison of the bytes of pointers")
        other = holder(p, target.link(), target)
        body += other.around([f"mix(h, memcmp(&{other.inside}, &{place.inside}.data, 8) == 0);"])
    add(p, place, body, target.written)


@action(3)
def stored_address(p: Program) -> None:
    p.doubts.append("an address that is stored in host data")
    target = elements(p, integer(p), 4, written=False)
    source = route(p, target)
    start = Link(f"{target.qualified} *", "nullptr", static=True)
    how = p.choice(["null", "advanced", "optional"])
    kind = {"null": start, "advanced": target.link(), "optional": Maybe("optional", start)}[how]
    place = holder(p, kind, target, written=True)
    add(p, place, source.around([f"{place.inside} = {source.inside} + {p.number(2)};"]), True)


@action(5)
def whole_objects(p: Program) -> None:
    """Assigns objects, and changes which alternative of one is live."""
    value = small_struct(p)
    how = p.choice(["swap", "assign", "optional", "variant", "union"])
    p.features.append(how)
    if how in ("swap", "assign"):
        a, b = (f"p[{p.number(index)}]" for index in p.sample(range(4), 2))
        statement = f"std::swap({a}, {b});" if how == "swap" else f"{a} = {b};"
        use(p, elements(p, value, 4, written=True), [statement])
        return
    kind = Maybe(how, value) if how == "optional" else Either(p, how, scalar(p), value)
    pair = Sequence(p, "array", kind, 3)
    place = p.place(pair, written=True)
    if isinstance(kind, Either):
        change = f"if ({kind.tag}) {kind.switch('@', 0)} else {kind.switch('@', 1)}"
    else:
        change = "if (@) @.reset(); else @.emplace();"
    loop = block(f"for (auto &x : {place.inside})", [change.replace("@", "x"), *kind.write("x")])
    add(p, place, pair.read(place.inside) + loop, True)


@action(11)
def atomics(p: Program) -> None:
    """Updates counters from all threads, with one operation so that the order does not matter."""
    number = Scalar(p.choice(["int", "unsigned", "Sum"]))
    e, value = (
        f"p[{p.choice(['0', 't % 3', p.number(1)])}]",
        number.convert("Sum(t + n) * 0x1234567890b"),
    )
    operation = p.choice(["add", "add", "and", "or", "xor"])
    how = p.weighted(
        {"plain": 2, "_system": 2, "_block": 2, "builtin": 2, "std::atomic": 2, "CAS": 1}
    )
    p.features.append(how)
    order = p.choice(["__ATOMIC_RELAXED", "__ATOMIC_SEQ_CST"])
    if how == "std::atomic":
        statement = f"{e}.fetch_{operation}({value});"
    elif how == "builtin":
        statement = f"__atomic_fetch_{operation}(&{e}, {value}, {order});"
    elif how == "CAS":
        new = number.convert("Sum(old) + t + 300")
        swap = f"__atomic_compare_exchange_n(&{e}, &old, {new}, false, {order}, __ATOMIC_RELAXED)"
        statement = f"for ({number.name} old = 0; !{swap};) {{}}"
    else:
        name = p.choice([operation.title(), operation.title(), "Min", "Max"])
        # Clang 22 compiles a scoped minimum or maximum of unsigned numbers as a signed one.
        if name in ("Min", "Max") and number.name != "int":
            how = "plain"
        statement = f"shared{name}{how.removeprefix('plain')}(&{e}, {value});"
    opener = f"if (t < {p.threads})" if how == "_block" else ""
    target = elements(p, Atomic(number) if how == "std::atomic" else number, 4, written=True)
    use(p, target, block(opener, [statement]), all_threads=True)


@action(2)
def atomic_load(p: Program) -> None:
    number = Scalar(p.choice(["int", "unsigned", "Sum"]))
    if p.chance(0.5):
        place = p.place(Atomic(number))
        add(p, place, [f"mix(h, {place.inside}.load());"], False)
    else:
        load = f"mix(h, __atomic_load_n(p + {p.number(1)}, __ATOMIC_ACQUIRE));"
        use(p, elements(p, number, 3, written=False), [load])


@action(1)
def host_function_pointer(p: Program) -> None:
    p.doubts.append("the address of a host function")
    first, second = p.name("f"), p.name("f")
    p.declarations += [
        f"int {first}(int x) {{ return x + 1; }}",
        f"int {second}(int x) {{ return x * 2; }}",
    ]
    place = p.place(Link(f"std::remove_cvref_t<decltype({first})> *", f"&{first}", static=True))
    asked = p.choice([f"{place.inside} == {first}", f"{place.inside}(n)"])
    add(p, place, [f"mix(h, {asked});", f"mix(h, {first}(n) + {second}(n));"], False)


@action(1)
def container_in_dead_union_member(p: Program) -> None:
    p.doubts.append("a container in a union")
    value = Type()
    name = value.name = p.name("Value")
    value.trivial = value.literal = value.copyable = value.movable = False
    body = [
        "bool isList = false;",
        "union { long range[3]; std::vector<int> list; };",
        f"{name}() : range{{{p.randrange(99)}, {p.randrange(9999)}, 3}} {{}}",
        f"~{name}() {{}}",
    ]
    p.declarations += block(f"struct {name}", body, "};")
    place = p.place(value)
    add(p, place, [place.then("mix(h, @.isList ? @.list[0] : @.range[1]);").inside], False)

"""Types that reach their parts through raw pointers: pointers, smart pointers and containers."""

from collections.abc import Iterator

from datatypes import Part, Type
from program import Program
from source import Choices, Lines, Place, block

ALLOCATORS = ["Malloc", "Calloc", "Realloc", "New", "AlignedNew", "Memalign", "Mmap"]


def counting(index: str, length: int) -> str:
    return f"for (int {index} = 0; {index} < {length}; ++{index})"


def record_pointer(e: str) -> Lines:
    return [f'S.value("{e}", Sum({e}));']


class Indirect(Type):
    """What a kernel writes in the parts of such a type comes back with no attribute."""

    trivial = literal = False


class Handle(Indirect):
    """A copy of it leads to the same parts, and writing them leaves it as it is."""


class Pointer(Handle):
    """A raw pointer to any element of an array, or to its end."""

    trivial = linked = True

    def __init__(self, p: Program, element: Type) -> None:
        self.element, self.index = element, p.name("i")
        self.length = p.choice([1, 1, 2, 3, 4])
        self.home = p.randrange(self.length)
        self.offset = p.choice([0, 0, p.randrange(self.length), self.length])
        self.name = "void *" if p.chance(0.15) else f"{element.name} *"
        self.swaps = self.length > 1 and element.swappable and p.chance(0.7)
        self.swappable = True
        storage = p.weighted({"allocator": 8, "new[]": 2, "stack": 2, "static": 2})
        # All pointers of this type share one array, unless it is on the heap.
        self.shared = storage in ("stack", "static")
        if self.shared:
            self.start = p.name("array")
            declaration = f"{element.name} {self.start}[{self.length}]{{}};"
            (p.setup if storage == "stack" else p.declarations).append(declaration)
        elif storage == "new[]":
            self.start = f"new {element.name}[{self.length}]"
        else:
            storage, spare = p.choice(ALLOCATORS), p.choice([0, 0, 1, 5])
            self.start = f"allocate<{element.name}>(R, Storage::{storage}, {self.length}, {spare})"
            storage += " with a stale tail" * bool(spare)
        p.features.append(f"pointer to {storage}")

    def at(self, e: str, index: str) -> str:
        typed = f"static_cast<{self.element.name} *>({e})" if self.name == "void *" else e
        return f"{typed}[{index} - {self.offset}]" if self.offset else f"{typed}[{index}]"

    def setup(self, e: str, needed: str) -> Lines:
        needed = "true" if self.shared else f"{needed} && {self.index} == {self.home}"
        elements = self.element.setup(self.at(e, self.index), needed)
        loop = counting(self.index, self.length)
        return [f"{e} = {self.start} + {self.offset};", *block(loop, elements)]

    def parts(self, e: str) -> Iterator[Part]:
        yield (counting(self.index, self.length),), self.element, self.at(e, self.index)

    def record(self, e: str, mutable: bool) -> Lines:
        size = f"{self.length} * sizeof({self.element.name})"
        return [*record_pointer(e), f"S.memory(&{self.at(e, '0')}, {size});"]

    def write(self, e: str) -> Lines:
        swap = f"std::swap({self.at(e, '0')}, {self.at(e, str(self.length - 1))});"
        return super().write(e) + [swap] * self.swaps

    def enter(self, c: Choices, place: Place) -> Place:
        return place.then(self.at("@", c.number(self.home)))


class Shared(Handle):
    """A std::shared_ptr, of which the kernel may make a copy."""

    swappable = True

    def __init__(self, c: Choices, value: Type) -> None:
        self.name, self.value = f"std::shared_ptr<{value.name}>", value
        self.make = c.choice(
            [f"std::make_shared<{value.name}>()", f"{self.name}(new {value.name})"]
        )
        self.copy = c.name("copy") if c.chance(0.5) else ""

    def setup(self, e: str, needed: str) -> Lines:
        body = [f"{e} = {self.make};", *self.value.setup(f"(*{e})", needed)]
        return block(f"if (R.live({needed}))", body)

    def parts(self, e: str) -> Iterator[Part]:
        if self.copy:
            yield (f"if (auto {self.copy} = {e})",), self.value, f"(*{self.copy})"
        else:
            yield (f"if ({e})",), self.value, f"(*{e})"

    def record(self, e: str, mutable: bool) -> Lines:
        memory = f"S.memory({e}.get(), {e} ? sizeof(*{e}) : 0);"
        return [*record_pointer(f"{e}.get()"), *record_pointer(f"{e}.use_count()"), memory]

    def enter(self, c: Choices, place: Place) -> Place:
        [((opener,), _, value)] = self.parts(place.inside)
        return Place(value, f"(*{place.outside})", (*place.openers, opener))


class OwnedArray(Indirect):
    """A std::unique_ptr<T[]> or a std::valarray."""

    copyable = False

    def __init__(self, c: Choices, kind: str, element: Type) -> None:
        self.element, self.index, self.length = element, c.name("i"), c.randint(1, 4)
        self.home = c.randrange(self.length)
        if kind == "valarray":
            self.name = f"std::valarray<{element.name}>"
            self.make = f"@.resize({self.length});"
        else:
            self.name = f"std::unique_ptr<{element.name}[]>"
            self.make = f"@.reset(new {element.name}[{self.length}]);"

    def setup(self, e: str, needed: str) -> Lines:
        needed = f"{needed} && {self.index} == {self.home}"
        elements = self.element.setup(f"{e}[{self.index}]", needed)
        return [self.make.replace("@", e), *block(counting(self.index, self.length), elements)]

    def parts(self, e: str) -> Iterator[Part]:
        yield (counting(self.index, self.length),), self.element, f"{e}[{self.index}]"

    def record(self, e: str, mutable: bool) -> Lines:
        memory = f"S.memory(&{e}[0], {self.length} * sizeof({self.element.name}));"
        return [*record_pointer(f"&{e}[0]"), memory]

    def enter(self, c: Choices, place: Place) -> Place:
        return place.then(f"@[{c.number(self.home)}]")


class Container(Indirect):
    """A list, forward_list, deque, map or unordered_map, from which elements have been erased."""

    def __init__(self, c: Choices, kind: str, element: Type) -> None:
        self.kind, self.element, self.copyable = kind, element, element.copyable
        self.index, self.each_one = c.name("i"), c.name("e")
        self.length, self.erased = c.randint(1, 5), c.choice([0, 0, 1, 3])
        self.home = c.randrange(self.length)
        self.key = ""
        if kind.endswith("map"):
            self.key = c.choice(["int", "std::string", "std::string"])
        self.name = f"std::{kind}<{f'{self.key}, ' if self.key else ''}{element.name}>"
        self.relink = ""
        if kind == "list":
            self.relink = c.choice(["", "@.reverse();", "@.splice(@.begin(), @, --@.end());"])

    def key_of(self, number: str) -> str:
        return number if self.key == "int" else f"stringKey({number})"

    def setup(self, e: str, needed: str) -> Lines:
        if self.key:
            add = f"auto &{self.each_one} = {e}[{self.key_of(self.index)}];"
            erase = f"{e}.erase({self.key_of(f'{self.length} + {self.index}')});"
            position = self.home
        else:
            add, erase = f"auto &{self.each_one} = {e}.emplace_front();", f"{e}.pop_front();"
            position = self.length - 1 - self.home
        element = self.element.setup(self.each_one, f"{needed} && {self.index} == {position}")
        return [
            f"{e}.clear();",
            *block(counting(self.index, self.length + self.erased), [add, *element]),
            *(block(counting(self.index, self.erased), [erase]) if self.erased else []),
        ]

    def parts(self, e: str) -> Iterator[Part]:
        value = self.each_one + ".second" * bool(self.key)
        yield (f"for (auto &{self.each_one} : {e})",), self.element, value

    def record(self, e: str, mutable: bool) -> Lines:
        body = ['S.value("an element\'s address", Sum(&*at));', "S.memory(&*at, sizeof(*at));"]
        if self.relink:
            body.append("S.memory(at._M_node, sizeof(*at._M_node));")
            body.append('S.value("a node\'s predecessor", Sum(at._M_node->_M_prev));')
        return block(f"for (auto at = {e}.begin(); at != {e}.end(); ++at)", body)

    def write(self, e: str) -> Lines:
        return super().write(e) + [self.relink.replace("@", e)] * bool(self.relink)

    def enter(self, c: Choices, place: Place) -> Place:
        at = c.number(self.home)
        forms = [f"(*std::next(@.begin(), {at}))"]
        if self.key:
            forms = [f"@.at({self.key_of(at)})", f"@.find({self.key_of(at)})->second"]
        elif self.kind != "forward_list":
            forms.append(f"(*std::prev(@.end(), {c.number(self.length - self.home)}))")
            forms += [f"@[{at}]"] * (self.kind == "deque")
        return place.then(c.choice(forms))


class Set(Type):
    """A std::set of numbers or strings."""

    trivial = literal = False

    def __init__(self, c: Choices) -> None:
        self.strings, self.length = c.chance(0.5), c.randint(0, 9)
        self.name = f"std::set<{'std::string' if self.strings else 'int'}>"

    def key_of(self, number: str) -> str:
        return f"stringKey({number})" if self.strings else number

    def setup(self, e: str, needed: str) -> Lines:
        return block(counting("key", self.length), [f"{e}.insert({self.key_of('R.next() % 12')});"])

    def record(self, e: str, mutable: bool) -> Lines:
        return block(f"for (auto &key : {e})", record_pointer("&key"))

    def read(self, e: str) -> Lines:
        keys = block(f"for (auto &key : {e})", [f"mix(h, key{'.back()' * self.strings});"])
        return [*keys, f"mix(h, {e}.count({self.key_of('n')}));"]


class FakeAddress(Type):
    """An integer with the value of a host address, which must reach the kernel unchanged."""

    name, literal = "FakeAddress", False

    def __init__(self, c: Choices) -> None:
        self.value = c.choice(["allocate<Sum>(R, Storage::Malloc)", "&R", "&@", "&hostOnly"])

    def setup(self, e: str, needed: str) -> Lines:
        return [f"@.Address = Sum({self.value}), @.Complement = ~@.Address;".replace("@", e)]

    def record(self, e: str, mutable: bool) -> Lines:
        return record_pointer(f"{e}.Address")

    def read(self, e: str) -> Lines:
        return [f"mix(h, {e}.Address + {e}.Complement);"]

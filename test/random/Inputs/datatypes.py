"""The C++ types of a program's data. Each can set up an object, list its parts and record it.

All objects of a type have the same lengths and point to the same targets, so code that is valid
for one of them is valid for all."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from source import Choices, Lines, Place, block, nested

Part = tuple[tuple[str, ...], "Type", str]


class Type:
    name: str
    # It can be a member of a union.
    trivial = True
    # It has a constant initializer.
    literal = True
    copyable = True
    # It stays valid when it is moved to another address.
    movable = True
    # It holds a raw pointer or a reference that the kernel uses.
    linked = False
    # A kernel may exchange two objects of this type.
    swappable = False

    def inherit(self, *parts: "Type") -> None:
        self.trivial = all(part.trivial for part in parts)
        self.literal = all(part.literal for part in parts)
        self.copyable = all(part.copyable for part in parts)
        self.movable = all(part.movable for part in parts)
        self.linked = any(part.linked for part in parts)

    def declare(self, name: str) -> str:
        return f"{self.name} {name}"

    def initializer(self, c: Choices) -> str:
        raise NotImplementedError

    def setup(self, e: str, needed: str) -> Lines:
        """Fills the object `e`. Its optional parts exist if the condition `needed` holds."""
        return []

    def parts(self, e: str) -> Iterator[Part]:
        """Yields the loops and conditions that lead to each part, its type and its expression."""
        return iter(())

    def record(self, e: str, mutable: bool) -> Lines:
        """Adds to the snapshot S what the object holds beside its parts."""
        return []

    def enter(self, c: Choices, place: Place) -> Place:
        """Goes from an object of this type to the part for whose sake the type was made."""
        raise NotImplementedError

    def each(self, e: str, visit: Callable[["Type", str], Lines]) -> Lines:
        lines = visit(self, e)
        for openers, part, inner in self.parts(e):
            lines += nested(openers, part.each(inner, visit))
        return lines

    def read(self, e: str) -> Lines:
        """Adds every number in the object to the checksum h."""
        return [line for way, part, x in self.parts(e) for line in nested(way, part.read(x))]

    def write(self, e: str) -> Lines:
        """Changes every number in the object."""
        return [line for way, part, x in self.parts(e) for line in nested(way, part.write(x))]


class Scalar(Type):
    def __init__(self, name: str) -> None:
        self.name = name
        self.real = name in ("float", "double")

    def convert(self, value: str) -> str:
        if self.real:
            return f"{self.name}(({value}) % 4096) / 4"
        if self.name == "__int128":
            return f"__int128((unsigned __int128)({value}) * 0xfedcba9876543211)"
        return f"({value}) % 2 == 1" if self.name == "bool" else f"({self.name})({value})"

    def mix(self, e: str) -> str:
        if self.name == "__int128":
            return f"mix(h, Sum({e} >> 64) + Sum({e}));"
        return f"mix(h, Sum({e}{' * 4' if self.real else ''}));"

    def change(self, e: str) -> str:
        return f"{e} = {self.convert(f'Sum({e}) * 3 + 0x0123456789abcdefull + n')};"

    def read(self, e: str) -> Lines:
        return [self.mix(e)]

    def write(self, e: str) -> Lines:
        return [self.change(e)]

    def initializer(self, c: Choices) -> str:
        return self.convert(f"{c.getrandbits(64):#x}ull")

    def setup(self, e: str, needed: str) -> Lines:
        return [f"{e} = {self.convert('R.next()')};"]

    def record(self, e: str, mutable: bool) -> Lines:
        varies = str(mutable and not self.real).lower()
        return [f'S.bytes("{e}", &{e}, sizeof({self.name}), {varies});']


class BitField(Scalar):
    def __init__(self, name: str, width: int) -> None:
        super().__init__(name)
        self.width = width

    def declare(self, name: str) -> str:
        return f"{self.name} {name} : {self.width}"

    def record(self, e: str, mutable: bool) -> Lines:
        return [f'S.value("{e}", {e});']


class Atomic(Scalar):
    trivial = literal = copyable = movable = False

    def __init__(self, value: Scalar) -> None:
        super().__init__(f"std::atomic<{value.name}>")
        self.value = value

    def convert(self, value: str) -> str:
        return self.value.convert(value)


class Link(Type):
    """A pointer or a view with the value `target`. Its pointees are no parts of it."""

    def __init__(self, name: str, target: str, static: bool, used: bool = True) -> None:
        self.name, self.target, self.literal = name, target, static
        self.trivial = name.endswith("*")
        self.linked = used and self.trivial

    def initializer(self, c: Choices) -> str:
        return self.target

    def setup(self, e: str, needed: str) -> Lines:
        return [f"{e} = {self.target};"]

    def record(self, e: str, mutable: bool) -> Lines:
        return [f'S.bytes("{e}", &{e}, sizeof({e}), false);']


class Reference(Type):
    trivial = False
    linked = True

    def __init__(self, referent: str, target: str, static: bool) -> None:
        self.name, self.target, self.literal = f"{referent} &", target, static

    def declare(self, name: str) -> str:
        return f"{self.name}{name} = {self.target}"

    def initializer(self, c: Choices) -> str:
        return self.target

    def record(self, e: str, mutable: bool) -> Lines:
        return [f'S.value("&{e}", Sum(&{e}));']


class Sequence(Type):
    """Contiguous elements. The kind is "array", "std::array", "vector", "string" or "span"."""

    def __init__(self, c: Choices, kind: str, element: Type, length: int) -> None:
        self.inherit(element)
        self.kind, self.element, self.length = kind, element, length
        self.index, self.home = c.name("i"), c.randrange(length)
        self.remote = kind not in ("array", "std::array")
        if self.remote:
            self.trivial = self.literal = False
        self.name = {
            "array": c.name("Array"),
            "std::array": f"std::array<{element.name}, {length}>",
            "vector": f"std::vector<{element.name}>",
            "string": "std::string",
            "span": f"std::span<{element.name}>",
        }[kind]
        if kind == "array":
            c.declarations.append(f"using {self.name} = {element.name}[{length}];")
        self.loop = f"for (int {self.index} = 0; {self.index} < {length}; ++{self.index})"

    def initializer(self, c: Choices) -> str:
        elements = ", ".join(self.element.initializer(c) for _ in range(self.length))
        return f"{{{elements}}}" if self.kind == "array" else f"{{{{{elements}}}}}"

    def setup(self, e: str, needed: str) -> Lines:
        size = {
            "vector": [f"{e} = {self.name}({self.length});"],
            "string": [f"{e}.resize({self.length});"],
        }.get(self.kind, [])
        if needed != "false":
            needed = f"{needed} && {self.index} == {self.home}"
        return size + nested((self.loop,), self.element.setup(f"{e}[{self.index}]", needed))

    def parts(self, e: str) -> Iterator[Part]:
        yield (self.loop,), self.element, f"{e}[{self.index}]"

    def record(self, e: str, mutable: bool) -> Lines:
        if not self.remote:
            return []
        return [
            f'S.value("{e}.data()", Sum({e}.data()));',
            f'S.value("{e}.size()", {e}.size());',
            f"S.memory({e}.data(), {self.length} * sizeof({self.element.name}));",
        ]

    def for_elements(self, place: Place) -> Place:
        """Notes that a container's elements, unlike the container, have no address before main."""
        return replace(place, static=place.static and not self.remote)

    def enter(self, c: Choices, place: Place) -> Place:
        at, each, last = c.number(self.home), c.name("e"), self.length - 1
        forms = [f"@[{at}]", f"@[{at}]", f"(*(std::end(@) - {c.number(self.length - self.home)}))"]
        if self.kind != "array":
            forms.append(f"@.data()[{at}]")
            forms += {0: ["@.front()"], last: ["@.back()"]}.get(self.home, [])
        inside = c.choice(forms).replace("@", place.inside)
        if c.chance(0.25):
            place, inside = place.within(f"for (auto &{each} : @)"), each
        outside = f"{place.outside}[{self.home}]"
        return replace(self.for_elements(place), inside=inside, outside=outside)


@dataclass
class Member:
    name: str
    type: Type
    attribute: str = ""


class Struct(Type):
    """`focus` is the member for whose sake the struct was made, if there is only one."""

    def __init__(
        self,
        c: Choices,
        members: list[Member],
        focus: Member | None = None,
        base: "Struct | None" = None,
        alignment: int = 0,
    ) -> None:
        self.name, self.members, self.focus, self.base = c.name("Struct"), members, focus, base
        self.inherit(*(member.type for member in members), *([base] if base else []))
        # Statements that complete the setup, in which @ stands for the object.
        self.finish: Lines = []
        head = f"struct {f'alignas({alignment}) ' if alignment else ''}{self.name}"
        fields = [f"{m.attribute}{m.type.declare(m.name)};" for m in members]
        c.declarations += block(f"{head} : {base.name}" if base else head, fields, "};")

    def finish_with(self, *statements: str) -> None:
        self.finish += statements
        self.literal = self.movable = False

    def initializer(self, c: Choices) -> str:
        parts = [*([self.base] if self.base else []), *(m.type for m in self.members)]
        return f"{{{', '.join(part.initializer(c) for part in parts)}}}"

    def setup(self, e: str, needed: str) -> Lines:
        lines = self.base.setup(e, needed) if self.base else []
        for member in self.members:
            matters = self.focus is None or self.focus is member
            lines += member.type.setup(f"{e}.{member.name}", needed if matters else "false")
        return lines + [statement.replace("@", e) for statement in self.finish]

    def parts(self, e: str) -> Iterator[Part]:
        if self.base:
            yield (), self.base, e
        for member in self.members:
            yield (), member.type, f"{e}.{member.name}"

    def enter(self, c: Choices, place: Place) -> Place:
        if self.focus:
            return place.then(f"@.{self.focus.name}")
        assert self.base
        return self.base.enter(c, place)


class Maybe(Type):
    """A std::optional or a std::unique_ptr."""

    def __init__(self, kind: str, value: Type) -> None:
        self.inherit(value)
        self.name, self.value, self.owns = f"std::{kind}<{value.name}>", value, kind != "optional"
        self.trivial = self.literal = False
        self.copyable = self.copyable and not self.owns

    def setup(self, e: str, needed: str) -> Lines:
        make = f"{e}.reset(new {self.value.name}());" if self.owns else f"{e}.emplace();"
        return block(f"if (R.live({needed}))", [make, *self.value.setup(f"(*{e})", needed)])

    def parts(self, e: str) -> Iterator[Part]:
        yield (f"if ({e})",), self.value, f"(*{e})"

    def record(self, e: str, mutable: bool) -> Lines:
        if not self.owns:
            return [f'S.value("{e}.has_value()", {e}.has_value());']
        memory = f"S.memory({e}.get(), {e} ? sizeof(*{e}) : 0);"
        return [f'S.value("{e}.get()", Sum({e}.get()));', memory]

    def enter(self, c: Choices, place: Place) -> Place:
        return replace(place.within("if (@)").then("(*@)"), static=False)


class Either(Type):
    """A std::variant or a tagged union. Alternative 1 is `value`, and 0 is `other`."""

    def __init__(self, c: Choices, kind: str, other: Type, value: Type) -> None:
        self.inherit(other, value)
        self.alternatives, self.literal, self.union = (other, value), False, kind == "union"
        if self.union:
            self.name, self.tag, self.forms = c.name("Union"), "@.tag", ("@.other", "@.value")
            union = f"union {{ {other.name} other; {value.name} value; }};"
            c.declarations += block(f"struct {self.name}", ["char tag;", union], "};")
        else:
            self.name, self.trivial = f"std::variant<{other.name}, {value.name}>", False
            self.tag, self.forms = "@.index()", ("std::get<0>(@)", "std::get<1>(@)")

    def switch(self, e: str, index: int) -> str:
        if not self.union:
            return f"{e}.emplace<{index}>();"
        member = self.forms[index].replace("@", e)
        return f"{e}.tag = {index}, new (&{member}) ({self.alternatives[index].name})();"

    def setup(self, e: str, needed: str) -> Lines:
        other, value = (
            [self.switch(e, index), *part.setup(inner, needed if index else "false")]
            for index, (_, part, inner) in enumerate(self.parts(e))
        )
        return block(f"if (R.live({needed}))", value)[:-1] + block("} else", other)

    def parts(self, e: str) -> Iterator[Part]:
        for index, part in enumerate(self.alternatives):
            condition = f"if ({self.tag} == {index})".replace("@", e)
            yield (condition,), part, self.forms[index].replace("@", e)

    def record(self, e: str, mutable: bool) -> Lines:
        return [f'S.value("{self.tag}", {self.tag});'.replace("@", e)]

    def enter(self, c: Choices, place: Place) -> Place:
        form = self.forms[1] if self.union or c.chance(0.5) else "(*std::get_if<1>(&@))"
        return replace(place.within(f"if ({self.tag} == 1)").then(form), static=False)

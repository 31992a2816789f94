"""Class hierarchies, whose objects a kernel knows only by a base."""

from collections.abc import Iterator
from dataclasses import dataclass

from datatypes import Member, Part, Type
from owners import record_pointer
from source import Choices, Lines, Place, block

READ, WRITE = "void read(Sum &h, int n)", "void write(Sum &h, int n)"


@dataclass
class Class:
    name: str
    # These include the inherited ones, but for the root's.
    members: list[Member]


class Hierarchy(Type):
    """A pointer to an object of one of several classes, which all have a `value` in their root.

    `holder` is "raw", "unique_ptr" or "shared_ptr". Each class has one of `variants` as its first
    member, so that these share an offset. If the hierarchy is `broken`, the object that the kernel
    needs has an override that cannot run on a device."""

    literal = False

    def __init__(
        self, c: Choices, holder: str, value: Type, variants: list[Type], broken: bool = False
    ) -> None:
        self.value, self.holder, self.broken, self.object = value, holder, broken, c.name("o")
        self.root, self.face, self.side = c.name("Root"), c.name("Face"), c.name("Side")
        self.name = f"{self.face} *" if holder == "raw" else f"std::{holder}<{self.face}>"
        self.trivial = self.linked = holder == "raw"
        self.copyable = self.swappable = holder != "unique_ptr"
        self.declare_bases(c)
        self.classes: list[Class] = []
        for variant in variants:
            self.classes.append(self.derive(c, variant))
        # It matters only to a launch that meets it.
        self.unusable = c.name("Unusable") if broken or c.chance(0.3) else ""
        if self.unusable:
            override = f"{READ} override {{ mix(h, hostOnly()); }}"
            c.declarations.append(f"struct {self.unusable} : {self.face} {{ {override} }};")
            c.declarations.append(f"{self.face} *an_{self.unusable} = new {self.unusable};")

    def declare_bases(self, c: Choices) -> None:
        """With a virtual root, a class that has both the face and the side is a diamond."""
        root = [
            f"{self.value.name} value;",
            f"virtual ~{self.root}() = default;",
            f"virtual {self.value.name} &get() {{ return value; }}",
            *block(f"virtual {READ}", self.value.read("value")),
            *block(f"virtual {WRITE}", self.value.write("value")),
        ]
        virtual = "virtual " * c.chance(0.4)
        side = f"struct {self.side}" + f" : virtual {self.root}" * bool(virtual)
        c.declarations += block(f"struct {self.root}", root, "};")
        c.declarations.append(f"struct {self.face} : {virtual}{self.root} {{}};")
        c.declarations.append(f"{side} {{ int k = 3; virtual int side(int n) {{ return k; }} }};")

    def derive(self, c: Choices, variant: Type) -> Class:
        name, own = c.name("Class"), Member(c.name("m"), variant)
        parent = c.choice(self.classes) if self.classes and c.chance(0.25) else None
        bases = [parent.name if parent else self.face]
        inherited = parent.name if parent else self.root
        reads = [f"mix(h, {len(self.classes)});", *variant.read(own.name)]
        body = [f"{variant.name} {own.name};"]
        if not parent and c.chance(0.5):
            bases.insert(c.randint(0, 1), self.side)
            body.append(f"int side(int n) override {{ return k * n + {len(self.classes)}; }}")
            reads.append(f"mix(h, static_cast<{self.side} *>(this)->side(n));")
        body += block(f"{READ} override", [*reads, f"{inherited}::read(h, n);"])
        writes = [*variant.write(own.name), f"{inherited}::write(h, n);"]
        body += block(f"{WRITE} override", writes)
        c.declarations += block(f"struct {name} : {', '.join(bases)}", body, "};")
        return Class(name, [*(parent.members if parent else []), own])

    def make(self, e: str, made: Class) -> Lines:
        lines = [f"auto *{self.object} = allocate<{made.name}>(R, Storage::New);"]
        for member in made.members:
            lines += member.type.setup(f"{self.object}->{member.name}", "false")
        keep = f"{e} = {self.object};" if self.holder == "raw" else f"{e}.reset({self.object});"
        return [*lines, keep, "break;"]

    def setup(self, e: str, needed: str) -> Lines:
        count, cases = len(self.classes), []
        for number, each in enumerate(self.classes):
            cases += block(f"case {number}:", self.make(e, each))
        choice = f"R.next() % {count}"
        if self.broken:
            cases += block("default:", self.make(e, Class(self.unusable, [])))
            choice = f"{needed} ? {count} : {choice}"
        return block(f"switch ({choice})", cases) + self.value.setup(f"{e}->value", needed)

    def exact(self, e: str, name: str) -> str:
        return f"if (auto *{self.object} = exactly<{name}>(*{e}))"

    def parts(self, e: str) -> Iterator[Part]:
        yield (), self.value, f"{e}->value"
        for each in self.classes:
            for member in each.members:
                yield (self.exact(e, each.name),), member.type, f"{self.object}->{member.name}"

    def record(self, e: str, mutable: bool) -> Lines:
        lines = [*record_pointer(f"&*{e}"), *record_pointer(f"*(void **)&*{e}")]
        for name in [each.name for each in self.classes] + [self.unusable] * self.broken:
            lines.append(f"{self.exact(e, name)} S.memory({self.object}, sizeof({name}));")
        return lines

    def read(self, e: str) -> Lines:
        return [f"{e}->read(h, n);"]

    def write(self, e: str) -> Lines:
        return [f"{e}->write(h, n);"]

    def enter(self, c: Choices, place: Place) -> Place:
        return place.then(c.choice(["@->value", "@->get()"]))

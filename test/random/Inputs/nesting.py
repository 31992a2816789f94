"""Chooses random types, and buries a given type in layers of others."""

from datatypes import BitField, Either, Link, Maybe, Member, Scalar, Sequence, Struct, Type
from source import Choices

INTEGERS = ["char", "unsigned char", "short", "uint16_t", "int", "unsigned", "long", "Sum"]
OTHER_SCALARS = ["bool", "float", "double", "Color", "__int128"]
WRITEBACK = "[[ferry::writeback]] "
# Each new instance of a standard template takes long to compile, and one of variant the longest.
LAYERS = {
    "struct": 30,
    "derived": 8,
    "array": 16,
    "std::array": 7,
    "union": 7,
    "vector": 10,
    "unique_ptr": 4,
    "optional": 4,
    "variant": 2,
}


def integer(c: Choices) -> Scalar:
    return Scalar(c.choice(INTEGERS))


def scalar(c: Choices) -> Scalar:
    return Scalar(c.choice(INTEGERS + OTHER_SCALARS))


def bit_field(c: Choices) -> BitField:
    name, most = c.choice([("unsigned", 31), ("int", 31), ("unsigned char", 7), ("Sum", 63)])
    return BitField(name, c.randint(2, most))


def sequence(c: Choices, element: Type, length: int) -> Sequence:
    kinds = {"array": 5, "std::array": 2, "vector": 3 if isinstance(element, Scalar) else 1}
    if element.name == "char":
        kinds["string"] = 10
    if element.name == "bool" or is_array(element):
        del kinds["vector"]
    return Sequence(c, c.weighted(kinds), element, length)


def is_array(part: Type) -> bool:
    return isinstance(part, Sequence) and part.kind == "array"


def unused_pointer(c: Choices) -> Link:
    """A pointer that would fail the launch if the kernel followed it."""
    target = c.choice(['"unused"', "(const char *)0x1234560", "nullptr"])
    return Link("const char *", target, static=True, used=False)


def bystander(c: Choices) -> Type:
    """A member that lies beside the one that a kernel is after."""
    kind = c.weighted({"scalar": 10, "bits": 3, "pointer": 3, "array": 3, "string": 1, "vector": 1})
    if kind in ("array", "string", "vector"):
        element = {"array": scalar(c), "string": Scalar("char"), "vector": Scalar("int")}[kind]
        return Sequence(c, kind, element, c.choice([1, 3, 5, 20]))
    if kind == "pointer":
        return unused_pointer(c)
    return bit_field(c) if kind == "bits" else scalar(c)


def bystanders(c: Choices, least: int, most: int) -> list[Member]:
    return [Member(c.name("m"), bystander(c)) for _ in range(c.randint(least, most))]


def struct_around(c: Choices, inner: Type, attribute: str = "") -> Struct:
    focus = Member(c.name("m"), inner, attribute)
    return Struct(c, [*bystanders(c, 0, 2), focus, *bystanders(c, 0, 1)], focus)


def layer_around(c: Choices, inner: Type) -> Type:
    kinds = dict(LAYERS)
    if is_array(inner):
        kinds = {kind: kinds[kind] for kind in ("struct", "derived", "array")}
    if not inner.trivial:
        kinds.pop("union", None)
    if inner.name == "bool":
        del kinds["vector"]
    match kind := c.weighted(kinds):
        case "struct":
            return struct_around(c, inner)
        case "derived":
            base = struct_around(c, inner)
            return Struct(c, bystanders(c, 1, 2), base=base)
        case "unique_ptr" | "optional":
            return Maybe(kind, inner)
        case "union" | "variant":
            return Either(c, kind, unused_pointer(c) if c.chance(0.5) else scalar(c), inner)
    return Sequence(c, kind, inner, c.randint(1, 4))


def layers_around(c: Choices, inner: Type, mark_a_member: bool) -> list[Type]:
    """Returns types of which each holds the one before. The first is `inner`."""
    depth = c.weighted({0: 25, 1: 35, 2: 25, 3: 12, 4: 3})
    marked = c.randint(0, depth) if mark_a_member else None
    layers = [inner]
    for level in range(depth + 1):
        if level == marked:
            layers.append(struct_around(c, layers[-1], WRITEBACK))
        if level < depth:
            layers.append(layer_around(c, layers[-1]))
    return layers


def any_type(c: Choices) -> Type:
    return layers_around(c, Struct(c, bystanders(c, 1, 4)), mark_a_member=False)[-1]

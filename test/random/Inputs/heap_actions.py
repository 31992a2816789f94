"""What kernels do with raw pointers and code addresses, and the bad input that they meet."""

from actions import add
from datatypes import Link, Type
from heap_nesting import HeapProgram
from nesting import scalar


def generate(seed: int, heap: bool) -> HeapProgram:
    p = HeapProgram(seed, heap)
    for _ in range(p.weighted({1: 80, 2: 20})):
        visit(p)
    if p.chance(0.15):
        planted = p.choice([dangling, file_mapping, freeing] * heap + [unusable_override])
        p.features.append(planted.__name__)
        planted(p)
    return p


def visit(p: HeapProgram) -> None:
    """Goes through some layers to an object, and reads or changes all of that."""
    depth = p.weighted({1: 30, 2: 40, 3: 25, 4: 5}) - (not p.heap)
    inside, written = p.randint(0, min(depth, 3)), p.chance(0.5)
    whole = p.layers(p.leaf(), inside)[-1]
    place = p.bury(whole, depth - inside, written)
    body = whole.read(place.inside)
    if written:
        body += whole.write(place.inside) + (body if p.chance(0.3) else [])
    add(p, place, body, written)


def meet(p: HeapProgram, bad: Type, statement: str) -> None:
    """Makes the first thread run `statement`, in which @ stands for a buried `bad`."""
    place = p.bury(bad, p.randint(0, 2), written=False)
    add(p, place, [statement.replace("@", place.inside)], written=True)


def expect_failure(p: HeapProgram, launch: int, words: str, plant: str = "") -> None:
    p.touches.append(f'if (T.mustFail({launch}, "{words}")) {{ {plant} }}')


def victim(p: HeapProgram, start: str) -> tuple[str, Link]:
    """Returns the name of a block, and a pointer into it that a snapshot does not follow."""
    name = p.name("block")
    p.setup.append(f"char *{name} = {start};")
    return name, Link("char *", f"{name} + {p.choice([0, 0, 5])}", static=False)


def dangling(p: HeapProgram) -> None:
    name, pointer = victim(p, f"(char *)calloc(1, {p.choice([8, 100, 700, 5000, 1 << 20])})")
    meet(p, pointer, "mix(h, *@);")
    expect_failure(p, p.randint(1, 2), "has been freed", f"free({name});")


def file_mapping(p: HeapProgram) -> None:
    meet(p, victim(p, "(char *)mappedFile()")[1], "mix(h, *@);")
    expect_failure(p, 1, "a mapping whose size")


def freeing(p: HeapProgram) -> None:
    name = victim(p, "(char *)calloc(1, 40)")[0]
    meet(p, Link("char *", name, static=False), "mix(h, *@), freeInKernel(@);")
    expect_failure(p, 1, "freed or resized")


def unusable_override(p: HeapProgram) -> None:
    meet(p, p.hierarchy(scalar(p), broken=True), "@->read(h, n);")
    expect_failure(p, 1, "hostOnly")

"""Users' own linked structures: lists, trees and graphs, with cycles and sharing."""

from collections.abc import Iterator

from datatypes import Part, Type
from owners import ALLOCATORS, Indirect, counting, record_pointer
from source import Choices, Lines, Place, block

# For each kind of edge: its type, the node that the edge @ leads to, and the edge to the node @.
EDGES = {
    "typed": ("NODE *", "@", "@"),
    "void *": ("void *", "static_cast<NODE *>(@)", "@"),
    "intrusive": ("HOOK *", "(NODE *)((char *)@ - offsetof(NODE, hook))", "&@->hook"),
}
REWIRINGS = [
    "",
    "std::swap(@.root->hook.edges[0], LAST);",
    "if (NODE *next = next_NODE(@.root, 0)) @.root = next;",
    "if (NODE *next = next_NODE(@.root, 0)) LAST = next->hook.edges[0];",
    "if (NODE *next = next_NODE(@.root, 0)) next->hook.edges[0] = TO_ROOT;",
    "LAST = LAST ? nullptr : TO_ROOT;",
]


def successors(c: Choices, count: int) -> list[list[int | None]]:
    """Chooses a shape, and returns where the edges of each node lead."""
    shapes: dict[str, list[list[int]]] = {
        "list": [[i + 1] for i in range(count)],
        "ring": [[(i + 1) % count, (i - 1) % count] for i in range(count)],
        "tree": [[2 * i + 1, 2 * i + 2] for i in range(count)],
        "graph": [[c.randint(0, count), c.randint(0, count)] for _ in range(count)],
    }
    return [[to if to < count else None for to in row] for row in c.choice(list(shapes.values()))]


class Graph(Indirect):
    """The kernel starts at `root`. Only the host uses the table `nodes`."""

    trivial = linked = True

    def __init__(self, c: Choices, value: Type) -> None:
        self.value, self.name, self.node = value, c.name("Graph"), c.name("Node")
        self.index, self.pool = c.name("i"), c.name("pool")
        self.edges = successors(c, c.randint(1, 7))
        self.degree, self.depth = len(self.edges[0]), c.randint(1, 4)
        # The first nodes share a block, and each of the others has its own.
        self.pooled = c.choice([0, len(self.edges), c.randint(0, len(self.edges))])
        self.storage, self.spare = c.choice(ALLOCATORS), c.choice([0, 0, 2])
        self.in_vector = c.chance(0.2)
        edge, to_node, self.to_edge = c.choice(list(EDGES.values()))
        self.rewiring = c.choice(REWIRINGS)
        self.path, self.home = self.random_path(c)

        edges = f"std::vector<{edge}> edges;" if self.in_vector else f"{edge}edges[{self.degree}];"
        members = c.sample([f"{value.name} value;", "HOOK hook;", "char tag;"], 3)
        step = [
            "auto edge = node->hook.edges[which];",
            f"return edge ? {to_node.replace('@', 'edge')} : nullptr;",
        ]
        recursive = c.chance(0.5)
        lines = [
            "struct NODE;",
            f"struct HOOK {{ {edges} }};",
            *block("struct NODE", members, "};"),
            f"struct {self.name} {{ NODE *root, *nodes[{len(self.edges)}]; }};",
            *block("NODE *next_NODE(NODE *node, int which)", step),
            *self.walker("read", value.read("node->value"), recursive),
            *self.walker("write", value.write("node->value"), recursive),
        ]
        c.declarations += map(self.named, lines)

    def named(self, line: str) -> str:
        return line.replace("NODE", self.node).replace("HOOK", f"HookOf{self.node}")

    def random_path(self, c: Choices) -> tuple[list[int], int]:
        """Returns some edges to follow from the root, and the node to which they lead."""
        path, node = [], 0
        for _ in range(c.randint(0, 3)):
            which = c.randrange(self.degree)
            if (to := self.edges[node][which]) is not None:
                path.append(which)
                node = to
        return path, node

    def walker(self, verb: str, visit: Lines, recursive: bool) -> Lines:
        visit = [*visit, "mix(h, next_NODE(node, 0) == node);"]
        if recursive:
            deeper = f"{verb}_NODE(next_NODE(node, which), depth - 1, h, n);"
            loop = block(counting("which", self.degree), [deeper])
            body = ["if (!node || depth < 0) return;", *visit, *loop]
        else:
            step = f"node = next_NODE(node, (depth + n) % {self.degree})"
            body = block(f"for (; node && depth >= 0; {step}, --depth)", visit)
        return block(f"void {verb}_NODE(NODE *node, int depth, Sum &h, int n)", body)

    def setup(self, e: str, needed: str) -> Lines:
        allocate = f"allocate<{self.node}>(R, Storage::{self.storage}"
        node = f"{e}.nodes[{self.index}]"
        each = [
            f"{node} = {self.index} < {self.pooled} ? {self.pool} + {self.index} : {allocate});"
        ]
        each += [f"{node}->hook.edges.resize({self.degree});"] * self.in_vector
        each += self.value.setup(f"{node}->value", f"{needed} && {self.index} == {self.home}")
        pool = f"{allocate}, {self.pooled}, {self.spare})" if self.pooled else "nullptr"
        lines = [f"{self.node} *{self.pool} = {pool};"]
        lines += block(counting(self.index, len(self.edges)), each)
        for source, row in enumerate(self.edges):
            for which, to in enumerate(row):
                edge = "nullptr" if to is None else self.to_edge.replace("@", f"{e}.nodes[{to}]")
                lines.append(f"{e}.nodes[{source}]->hook.edges[{which}] = {edge};")
        return block("", [*lines, f"{e}.root = {e}.nodes[0];"])

    def parts(self, e: str) -> Iterator[Part]:
        loop = counting(self.index, len(self.edges))
        yield (loop,), self.value, f"{e}.nodes[{self.index}]->value"

    def record(self, e: str, mutable: bool) -> Lines:
        edges = block(
            "for (auto &edge : node->hook.edges)",
            ["S.memory(&edge, sizeof(edge));", *record_pointer("edge")],
        )
        nodes = block(f"for (auto *node : {e}.nodes)", ["S.memory(node, sizeof(*node));", *edges])
        return record_pointer(f"{e}.root") + nodes

    def read(self, e: str) -> Lines:
        return [f"read_{self.node}({e}.root, {self.depth}, h, n);"]

    def write(self, e: str) -> Lines:
        rewiring = self.rewiring.replace("LAST", f"@.root->hook.edges[{self.degree - 1}]")
        rewiring = rewiring.replace("TO_ROOT", self.to_edge.replace("@", "@.root"))
        walk = f"write_{self.node}({e}.root, {self.depth}, h, n);"
        return [walk, self.named(rewiring).replace("@", e)]

    def enter(self, c: Choices, place: Place) -> Place:
        node = "@.root"
        for which in self.path:
            node = f"next_{self.node}({node}, {c.number(which)})"
        return place.then(f"{node}->value")

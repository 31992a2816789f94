"""Composes pointers, containers, graphs, classes and callables, and puts them into a variable."""

from callables import Callback, FunctionPointer, MemberPointer, Wrapper
from classes import Hierarchy
from datatypes import Either, Scalar, Type
from graphs import Graph
from nesting import WRITEBACK, integer, is_array, layer_around, scalar, struct_around
from owners import Container, FakeAddress, Handle, Indirect, OwnedArray, Pointer, Set, Shared
from program import LAMBDA_WAYS, Program
from source import Place

# What works without heap.cfg, and what needs it.
CODE_LEAVES = {"scalar": 6, "function": 6, "member": 3, "std::function": 3, "fake address": 1}
HEAP_LEAVES = CODE_LEAVES | {"scalar": 25, "set": 2, "valarray": 2, "callback": 2}
CODE_LAYERS = {"plain": 10, "hierarchy": 6}
HEAP_LAYERS = CODE_LAYERS | {
    "plain": 16,
    "pointer": 24,
    "graph": 9,
    "shared_ptr": 5,
    "unique_ptr[]": 3,
    "list": 3,
    "forward_list": 1,
    "deque": 3,
    "map": 3,
    "unordered_map": 3,
}
WAYS = {"global": 8, "static member": 1, "static local": 1, "global reference": 1}


class HeapProgram(Program):
    """Without `heap`, it has code addresses but no raw pointer to host data."""

    def __init__(self, seed: int, heap: bool) -> None:
        super().__init__(seed, marks_views_and_kernels=True)
        self.heap = heap

    def leaf(self) -> Type:
        weights = HEAP_LEAVES if self.heap else CODE_LEAVES
        self.features.append(kind := self.weighted(weights))
        match kind:
            case "function":
                return FunctionPointer(self)
            case "member":
                return MemberPointer(self)
            case "std::function":
                return Wrapper(self, self.heap)
            case "fake address":
                return FakeAddress(self)
            case "set":
                return Set(self)
            case "valarray":
                return OwnedArray(self, kind, integer(self))
            case "callback":
                return Callback(self, self.rivals())
        return scalar(self)

    def rivals(self) -> list[Type]:
        """Types that have a pointer, an integer or padding in the same place."""
        result: list[Type] = []
        for kind in self.sample(["pointer", "integer", "padding", "any"], self.randint(2, 4)):
            if kind == "pointer":
                result.append(Pointer(self, scalar(self)) if self.heap else FunctionPointer(self))
            elif kind == "any":
                result.append(self.layers(self.leaf(), self.randint(0, 1), nested=True)[-1])
            else:
                result.append(FakeAddress(self) if kind == "integer" else Scalar("char"))
        return result

    def hierarchy(self, value: Type, broken: bool = False) -> Hierarchy:
        holder = self.choice(["raw", "raw", "shared_ptr"] * self.heap + ["unique_ptr"])
        return Hierarchy(self, holder, value, self.rivals(), broken)

    def layer(self, inner: Type, nested: bool) -> Type:
        weights = (HEAP_LAYERS if self.heap else CODE_LAYERS) | ({"hierarchy": 0} if nested else {})
        kind = "plain" if is_array(inner) else self.weighted(weights)
        self.features += [kind] * (kind not in ("plain", "pointer"))
        match kind:
            case "plain":
                return layer_around(self, inner)
            case "hierarchy":
                return self.hierarchy(inner)
            case "pointer":
                return Pointer(self, inner)
            case "graph":
                return Graph(self, inner)
            case "shared_ptr":
                return Shared(self, inner)
            case "unique_ptr[]":
                return OwnedArray(self, kind, inner)
        return Container(self, kind, inner)

    def layers(self, inner: Type, depth: int, nested: bool = False) -> list[Type]:
        """Returns types of which each holds the one before. The first is `inner`."""
        layers = [inner]
        for _ in range(depth):
            layers.append(layer := self.layer(layers[-1], nested))
            if isinstance(layer, Either) and layer.union and not isinstance(layers[-2], Scalar):
                self.doubts.append("a pointer in a union")
        if is_array(layers[-1]):
            layers.append(struct_around(self, layers[-1]))
        return layers

    def bury(self, inner: Type, depth: int, written: bool) -> Place:
        """Makes a variable with an `inner` in it, `depth` layers down, and returns the way."""
        layers = self.layers(inner, depth)
        outer = layers[-1]
        ways = WAYS | (LAMBDA_WAYS if self.shape == "lambda" else {})
        if isinstance(outer, Handle) or (isinstance(outer, FunctionPointer) and not written):
            ways["value"] = 25
        self.features.append(way := self.weighted(ways))
        indirect = isinstance(outer, Handle) or any(isinstance(t, Indirect) for t in layers[1:])
        needs_mark = written and not (indirect or self.marks_kernel)
        e = self.declare(way, outer, WRITEBACK * needs_mark)
        self.setup += outer.setup(e, "true")
        self.snapshot.append(f"S.memory(&{e}, sizeof({e}));")
        self.snapshot += outer.each(e, lambda part, x: part.record(x, True))
        place = Place(e, e)
        for layer in reversed(layers[1:]):
            place = layer.enter(self, place)
        return place

"""Pieces of C++ source, and the choices that lead to them."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

Lines = list[str]
T = TypeVar("T")


def block(opener: str, body: Lines, closer: str = "}") -> Lines:
    return [f"{opener} {{".lstrip(), *(f"  {line}" for line in body), closer]


def nested(openers: tuple[str, ...], body: Lines) -> Lines:
    for opener in reversed(openers if body else ()):
        body = block(opener, body)
    return body


class Choices(random.Random):
    """The state from which one program grows: random numbers, names and declarations."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.declarations: Lines = []
        self.names = 0
        # The kernel's argument `n` has this value, which the compiler cannot know.
        self.n = self.randint(3, 9)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def number(self, value: int) -> str:
        """An expression with this value, which may be known only at run time."""
        modulus = value + self.randint(1, 3)
        remainder = f"(n + {(value - self.n) % modulus}) % {modulus}"
        return self.choice([str(value), f"({value - self.n} + n)", f"({remainder})"])


@dataclass(frozen=True)
class Place:
    """An object, as the kernel and the launching function each name it.

    `inside` is valid within the loops and conditions of `openers`. A loop makes it stand for
    several objects in turn, of which `outside` is one."""

    inside: str
    outside: str
    openers: tuple[str, ...] = ()
    # Whether the address is valid before main starts.
    static: bool = False

    def then(self, form: str) -> "Place":
        """Goes on to the part that `form` names, in which @ stands for this object."""
        return replace(
            self, inside=form.replace("@", self.inside), outside=form.replace("@", self.outside)
        )

    def within(self, form: str) -> "Place":
        return replace(self, openers=(*self.openers, form.replace("@", self.inside)))

    def around(self, body: Lines) -> Lines:
        return nested(self.openers, body)

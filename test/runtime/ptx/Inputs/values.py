"""The inputs of an instruction: all pairs of 32 edge values, and then random values."""

import functools
import math
import random
import struct

from table import width

EDGES = 32
CASES = 1536
# The bits of the exponent and of the fraction.
FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
COUNTS = [*range(6), 7, 8, 9, 12, 15, 16, 17, 23, 24, 30, 31, 32, 33, 40, 63, 64, 65, 255, 256, 260]
COUNTS += [-1, -2, -5, -32, 2**31 - 1, 2**31]
# Where a conversion overflows, underflows or is halfway between two results.
BORDERS = [2.0**e for e in (7, 8, 15, 16, 31, 32, 63, 64, 128, -6, -9, -10, -14, -17, -24, -25)]
BORDERS += [2.0**e for e in (-126, -133, -134, -149, -150)]
BORDERS += [0.5, 1.5, 2.5, 127.5, 255.5, 448, 464, 57344, 61440, 65504, 65520, 2**31 - 0.5]
BORDERS += [1 + odd * 2.0**-bits for odd in (1, 3) for bits in (3, 4, 8, 11, 24)]


def encode(kind: str, value: float) -> int:
    """The bits of a positive value, rounded down."""
    exponent_bits, fraction_bits = FORMATS[kind]
    bias = 2 ** (exponent_bits - 1) - 1
    exponent = max(math.frexp(value)[1] - 1, 1 - bias)
    bits = (exponent + bias - 1 << fraction_bits) + int(math.ldexp(value, fraction_bits - exponent))
    return min(bits, 2 * bias + 1 << fraction_bits)


def decode(kind: str, bits: int) -> float:
    bits %= 1 << width(kind)
    code, size = {"f16": ("e", 2), "f64": ("d", 8)}.get(kind, ("f", 4))
    return struct.unpack("<" + code, (bits << 8 * size - width(kind)).to_bytes(size, "little"))[0]


def with_signs(kind: str, magnitudes: list[int]) -> list[int]:
    return [sign << width(kind) - 1 | bits for bits in magnitudes for sign in (0, 1)]


def edges(kind: str) -> list[int]:
    if kind == "count":
        return COUNTS
    if kind not in FORMATS:
        top, half = 1 << width(kind) - 1, 1 << width(kind) // 2
        patterns = [0x0123456789ABCDEF, 0x80FF7F0180FF7F01, 0x7FFF80007FFF8000, 0x5555555555555555]
        small = [0, 1, 2, 7, 127, 128, 255, half - 1, half, half + 1, top - 1, top - 2, *patterns]
        return [value for bits in small for value in (bits, ~bits)]
    exponent_bits, fraction_bits = FORMATS[kind]
    normal, one = 1 << fraction_bits, encode(kind, 1)
    infinity = 2**exponent_bits - 1 << fraction_bits
    ordinary = [encode(kind, value) for value in (0.5, 3, 0.1, 2.0 ** -(fraction_bits + 1))]
    special = [infinity - 1, infinity, infinity + 1, infinity + normal // 2 + 2]
    return with_signs(
        kind,
        [0, 1, normal - 1, normal, one - 1, one, one + 1, one + normal - 1, *ordinary, *special],
    )


def borders(kind: str) -> list[int]:
    """More edge values, for an instruction with one input."""
    if kind in FORMATS:
        near = [encode(kind, value) + step for value in BORDERS for step in (-1, 0, 1)]
        return with_signs(kind, [max(bits, 0) for bits in near])
    powers = [1 << bit for bit in range(width(kind))]
    ties = [
        top + (top >> digits) * odd
        for top in powers[::3]
        for digits in (8, 11, 24, 53)
        for odd in (1, 3)
    ]
    return [v for bits in powers + ties for v in (bits, bits + 1, -bits)]


@functools.cache
def column(kind: str, place: int | str) -> list[int]:
    """The values of input number `place`, of the "only" input, or of one for the "warp"."""
    if kind == "pred":
        return [bits % 7 % 2 for bits in column("b32", place)]
    if kind in ("f16x2", "bf16x2", "u16x2", "s16x2"):
        lanes = column(kind[:-2], place)
        return [low | lanes[-1 - i if i % 2 else i ^ 33] << 16 for i, low in enumerate(lanes)]
    bits = 32 if kind == "count" else max(width(kind), 16)
    chance = random.Random(f"{kind} {place}")
    known = edges(kind)
    pairs = [(a, b) for b in range(EDGES) for a in range(EDGES)]
    if place == "only":
        values = known + borders(kind)
    elif place == "warp":
        # The first warps have few distinct values.
        values = [known[(a * b // (EDGES - 1) + b) % EDGES] for a, b in pairs]
    else:
        values = [known[(*pair, chance.getrandbits(5))[min(int(place), 2)]] for pair in pairs]
    while len(values) < CASES:
        value = chance.getrandbits(6 if kind == "count" else bits)
        if kind in FORMATS and len(values) % 4:
            # Values of a similar size make a sum or a product round.
            low = FORMATS[kind][1] + 3
            value = (value & 1 << bits - 1) + encode(kind, 0.125) + value % (1 << low)
        values.append(value)
    return [value % (1 << bits) for value in values]

"""Writes the `asm` statement that tries one form of an instruction."""

from table import TYPE, Row, width

SPACES = {"global": "Global", "shared": "Shared", "local": "Local", "const": "&Constant"}
REGISTERS = {16: ("h", "uint16_t"), 32: ("r", "uint32_t"), 64: ("l", "uint64_t")}

Column = tuple[str, int | str]


class Case:
    """`inputs` has the columns that the statement reads, and `outputs` the type of each result."""

    def __init__(self, row: Row, words: list[str], literal: int = 0):
        self.words = words
        self.types = [word for word in words if TYPE.fullmatch(word)]
        self.name = ".".join(words)
        self.inputs: list[Column] = []
        self.outputs: list[str] = []
        self.before: list[str] = []
        self.after: list[str] = []
        self.cell = ""
        self.lanes = 4 if "v4" in words else 2 if "v2" in words else 1
        self.place: str | None = "warp" if "k" in row.inputs else None
        if row.inputs in ("t", "u"):
            self.place = "only"

        results = "|".join(self.operand(letter, self.output) for letter in row.results)
        operands = [results] if results else []
        for letter in row.inputs:
            fixed = {"k": "-1", "i": str(literal)}.get(letter)
            operands.append(
                fixed or (self.address() if letter == "m" else self.operand(letter, self.input))
            )
        if "L2::cache_hint" in words:
            self.before.append(".reg .b64 hint; createpolicy.fractional.L2::evict_last.b64 hint;")
            operands.append("hint")
        if words[0] in ("addc", "subc", "madc"):
            self.before.append(f".reg .b32 c; add.cc.u32 c, {self.input('pred', raw=True)}, -1;")
        if "cc" in words:
            self.after.append(f"addc.u32 {self.output('b32')}, 0, 0;")
        self.text = " ".join(
            ["{", *self.before, self.name, ", ".join(operands) + ";", *self.after, "}"]
        )

    def operand(self, letter, make) -> str:
        if letter == "w":
            return make(f"b{2 * width(self.types[0])}")
        if letter not in "tu":
            return make({"r": "b32", "l": "b64", "c": "count", "f": "f32", "p": "pred"}[letter])
        parts = [make(self.types["tu".index(letter)]) for _ in range(self.lanes)]
        return parts[0] if self.lanes == 1 else "{" + ", ".join(parts) + "}"

    def needs_byte(self, kind: str) -> bool:
        """Other instructions take a byte in a wider register."""
        return kind in ("u8", "s8") and "bf16" in self.types

    def input(self, kind: str, raw: bool = False) -> str:
        if kind == "b128":
            halves = f"{{{self.input('b64')}, {self.input('b64')}}}"
            name = f"wide{len(self.inputs)}"
            self.before.append(f".reg .b128 {name}; mov.b128 {name}, {halves};")
            return name
        # What is in memory counts as the first input.
        place = len(self.inputs) + bool(self.cell)
        self.inputs.append((kind, self.place if self.place and not place else place))
        name = f"<in{len(self.inputs) - 1}>"
        if self.needs_byte(kind):
            self.before.append(f".reg .b8 byte, rest; mov.b16 {{byte, rest}}, {name};")
            return "byte"
        if kind != "pred" or raw:
            return name
        self.before.append(f".reg .pred p{place}; setp.ne.u32 p{place}, {name}, 0;")
        return f"p{place}"

    def output(self, kind: str) -> str:
        number = len(self.outputs)
        if kind == "b128":
            self.before.append(".reg .b128 wide;")
            self.after.append(f"mov.b128 {{{self.output('b64')}, {self.output('b64')}}}, wide;")
            return "wide"
        self.outputs.append(kind)
        if self.needs_byte(kind):
            self.before.append(".reg .b8 byte;")
            self.after.append(f"mov.b16 %{number}, {{byte, 0}};")
            return "byte"
        if kind != "pred":
            return f"%{number}"
        self.before.append(f".reg .pred q{number};")
        self.after.append(f"selp.u32 %{number}, 1, 0, q{number};")
        return f"q{number}"

    def address(self) -> str:
        space = next((word for word in self.words if word.split(":")[0] in SPACES), None)
        # These promise that the kernel does not write the memory.
        fixed = self.words[0] == "ldu" or "nc" in self.words
        self.cell = "Fixed" if fixed else SPACES[(space or "global").split(":")[0]]
        if not space:
            return "[<cell>]"
        self.before.append(f".reg .b64 at; cvta.to.{space}.u64 at, <cell>;")
        return "[at]"

    @property
    def writes(self) -> bool:
        return self.words[0] in ("st", "atom", "red")

    @property
    def is_recent(self) -> bool:
        """CUDA 12.2 lacks it."""
        one_way = self.words[:2] in (["fence", "acquire"], ["fence", "release"])
        return one_way or "b128" in self.types

    def initial(self) -> Column:
        """What the memory holds before."""
        return (self.types[0] if self.words[0] in ("atom", "red") else "b64").replace(
            "128", "64"
        ), 0

    def results(self) -> list[str]:
        """The type of each word that the statement puts out."""
        return self.outputs + ([self.types[0], "b64"] if self.writes else [])

    def statement(self, name_of) -> str:
        """`name_of` gives the variable for a column."""
        text, first = self.text, len(self.outputs)
        for number in range(len(self.inputs)):
            text = text.replace(f"<in{number}>", f"%{first + number}")
        text = text.replace("<cell>", f"%{first + len(self.inputs)}")
        outputs = [register(kind) for kind in self.outputs]
        written = ", ".join(f'"={code}"(R{n})' for n, (code, _) in enumerate(outputs))
        read = ['"{}"({}({}))'.format(*register(each[0]), name_of(each)) for each in self.inputs]
        lines = [f"{c_type} R{n};" for n, (_, c_type) in enumerate(outputs)]
        if self.cell:
            read.append(f'"l"({self.cell})')
        if self.cell in ("Global", "Shared", "Local"):
            lines.append(f"fill({self.cell}, {name_of(self.initial())});")
        lines.append(f'asm volatile("{text}" : {written} : {", ".join(read)} : "memory");')
        lines += [f"Out = put(Out, R{n});" for n in range(first)]
        if self.writes:
            lines.append(f"Out = putCell(Out, {self.cell});")
        return "{ " + " ".join(lines) + " }"

    def seed(self) -> str:
        """The text as LLVM has it, with one operand for each width."""
        operand = {"h": "$0", "r": "$1", "l": "$2"}
        text = self.text.replace("<cell>", "$2")
        for number, (kind, _) in enumerate(self.inputs):
            text = text.replace(f"<in{number}>", operand[register(kind)[0]])
        for number, kind in enumerate(self.outputs):
            text = text.replace(f"%{number}", operand[register(kind)[0]])
        return text


def register(kind: str) -> tuple[str, str]:
    return REGISTERS[32 if kind in ("pred", "count") else max(width(kind), 16)]

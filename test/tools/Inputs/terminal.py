"""Types at ferry-repl through a terminal. Usage: terminal.py COMMAND..."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import sys
import tempfile
import termios
import time
from pathlib import Path

from vt100 import Screen

UP, DOWN, RIGHT, LEFT = (f"\x1b[{letter}" for letter in "ABCD")
HOME, DELETE, BACKSPACE, ALT_ENTER = "\x1b[H", "\x1b[3~", "\x7f", "\x1b\r"
HEIGHT, WIDTH = 12, 60
PATIENCE = 120
home = tempfile.TemporaryDirectory()


def ctrl(letter):
    return chr(ord(letter) - ord("A") + 1)


def bracketed(text):
    return f"\x1b[200~{text}\x1b[201~"


class Prompt:
    def __init__(self, **settings):
        self.screen = Screen(HEIGHT, WIDTH)
        self.child, self.terminal = pty.fork()
        if not self.child:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", HEIGHT, WIDTH, 0, 0))
            given = {k: v for k, v in os.environ.items() if not k.startswith(("LANG", "LC_"))}
            given.update({"HOME": home.name, "TERM": "vt100", **settings})
            os.execvpe(sys.argv[1], sys.argv[1:], given)
        os.set_blocking(self.terminal, False)
        self.press("", "ferry>")

    def press(self, keys, *last_lines):
        """Sends the keys at once, and waits until the screen ends in the lines."""
        unsent = os.fsencode(keys)
        fresh = False

        def done():
            lines = "\n".join(self.screen.lines()).rstrip().split("\n")
            return not last_lines or (fresh and tuple(lines[-len(last_lines) :]) == last_lines)

        while unsent or not done():
            readable, writable, _ = select.select(
                [self.terminal], [self.terminal][: len(unsent)], [], PATIENCE
            )
            assert readable or writable, f"no {last_lines} in {self.screen.lines()[-30:]}"
            if writable:
                unsent = unsent[os.write(self.terminal, unsent) :]
            if readable:
                self.screen.feed(os.read(self.terminal, 65536))
                fresh = True

    def run(self, keys, *output):
        self.press(keys + "\r", *output, "ferry>")

    def end(self, keys):
        """The exit status, and the last line on the screen."""
        self.press(keys)
        # Reading fails once the program has closed the terminal.
        with contextlib.suppress(OSError):
            while select.select([self.terminal], [], [], PATIENCE)[0]:
                self.screen.feed(os.read(self.terminal, 65536))
            raise AssertionError(f"{keys!r} did not end it: {self.screen.lines()[-30:]}")
        modes = termios.tcgetattr(self.terminal)[3]
        assert modes & termios.ICANON and modes & termios.ECHO and not self.screen.marks_pastes
        status = os.waitstatus_to_exitcode(os.waitpid(self.child, 0)[1])
        return status, [line for line in self.screen.lines() if line][-1]


def lines_and_interrupts(prompt):
    prompt.press("int countOfThings = 40 +\r", "ferry> int countOfThings = 40 +", "  ...>")
    prompt.run("1;", "  ...> 1;")
    prompt.run("++countOfThings", "42")
    prompt.press("{ countOfThings = 0;\r", "  ...>")
    prompt.press(ctrl("C"), "  ...> ^C", "ferry>")
    prompt.run("countOfThings * 2", "84")
    prompt.run('printf("no line break");', "no line break")
    prompt.press('printf("Key: "), fflush(stdout), getchar()\r', "Key:")
    prompt.run("A", "Key: A", "65")
    # The interrupt also drops the rest of the paste.
    prompt.press('for (puts("looping"), fflush(stdout);;) clock();\rexit(3);\r', "looping")
    prompt.press(ctrl("C"), "ferry>")
    prompt.run("countOfThings", "41")


def tabs(prompt):
    prompt.press("\t")
    prompt.press(LEFT + RIGHT + "countOfTh\t", "ferry>   countOfThings")
    prompt.run("", "41")
    prompt.run("int größeA = 1, größeB = 2;", "ferry> int größeA = 1, größeB = 2;")
    prompt.press("grö\t", "ferry> größe")
    prompt.press("\t", "größeA  größeB", "ferry> größe")
    prompt.run("B", "2")


def pastes(prompt):
    assert prompt.screen.marks_pastes
    block = (
        "int\tpasted(int\tcountOfTh) {\r\tif (countOfTh)\t\r\t\treturn '\t';\r\treturn 0;\r}\r"
        "pasted(1)\r"
        'if (pasted(0)) {\r\tputs("then");\r}\r\r// Otherwise.\relse {\r\tputs("else");\r}\r'
        "pasted(0)"
    )
    ways = {"bare": block, "windows": block.replace("\r", "\r\n"), "marked": bracketed(block)}
    for name, text in ways.items():
        prompt.run(text.replace("pasted", name), f"  ...> {name}(0)", "9", "else", "0")
    assert "  ...>     return 0;" in prompt.screen.lines()
    # This is more than the terminal's driver holds at once.
    terms = "".join(f"\t{n}\t+\r" for n in range(2000))
    prompt.run(bracketed(f"int sum =\r{terms}0;\rsum\r"), str(sum(range(2000))))


def unicode(prompt):
    prompt.run('puts("größe 漢字 😀");', "größe 漢字 😀")
    prompt.press('puts("ä漢e\u0301😀字");' + LEFT * 4 + BACKSPACE, 'ferry> puts("ä漢e\u0301字");')
    prompt.press(LEFT * 2 + "x", 'ferry> puts("äx漢e\u0301字");')
    prompt.press(RIGHT + DELETE + "y", 'ferry> puts("äx漢y字");')
    prompt.run("", "äx漢y字")
    # A wide character that does not fit moves to the next row.
    prompt.press(f'sizeof("{"漢" * 24}")', f'ferry> sizeof("{"漢" * 22}', '漢漢")')
    prompt.press(HOME + "+", f'ferry> +sizeof("{"漢" * 22}', '漢漢")')
    prompt.run("", "73")
    prompt.press("// \udcff.", "ferry> // \ufffd.")
    prompt.press(ctrl("U"), "ferry>")
    prompt.run("#include <clocale>\rputs(setlocale(LC_ALL, nullptr));", "C")


def editing(prompt):
    prompt.press("100 + one_word" + ctrl("W") + "20", "ferry> 100 + 20")
    prompt.press("\x1bb" + ctrl("K") + ctrl("A") + ctrl("Y") + ctrl("E") + "3", "ferry> 20100 + 3")
    prompt.run(ctrl("A") + ctrl("D"), "67")


def recall(prompt):
    cell = ["ferry> int twice(int x) {", "  ...>   return 2 * x;", "  ...> }"]
    prompt.press("int twice(int x) {\r", cell[0], "  ...>")
    prompt.press("  return 2 * x;\r", cell[1], "  ...>")
    prompt.run("}", *cell)
    prompt.run("twice(4)", "8")
    prompt.press("draft" + UP + UP, "8", *cell)
    prompt.press(DOWN + DOWN, "8", "ferry> draft")
    prompt.press(
        UP * 3 + LEFT + ALT_ENTER + "x++;",
        "8",
        cell[0],
        "  ...>",
        "  ...> x++;  return 2 * x;",
        cell[2],
    )
    prompt.run("")
    prompt.run("twice(4)", "10")

    # Of a cell that is taller than the screen, the rows around the cursor are shown.
    rows = [f"  ...> {n} +" for n in range(30)]
    prompt.run("1000 +\r" + "".join(f"{n} +\r" for n in range(30)) + "0", "1435")
    prompt.press(UP, "1435", *rows[2 - HEIGHT :], "  ...> 0")
    prompt.press(UP * 31 + HOME + "2", "1435", "ferry> 21000 +", *rows[: HEIGHT - 2])
    prompt.run("", "1435", "ferry> 21000 +", *rows, "  ...> 0", "21435")
    prompt.run('puts("a\\\\040ü");', "a\\040ü")


def history(prompt):
    prompt.press(UP, 'ferry> puts("a\\\\040ü");')
    prompt.press(ctrl("R") + "int twice", "  ...>", "  ...> x++;  return 2 * x;", "  ...> }")
    prompt.press(
        ctrl("R"), "search 'int twice'> int twice(int x) {", "  ...>   return 2 * x;", "  ...> }"
    )
    prompt.run("", "  ...> }")
    prompt.run("twice(21)", "42")
    prompt.run(ctrl("R") + "700 + 7", "ferry> 700 + 7", "707")


def plain(prompt):
    prompt.press("40 +\r", "  ...>")
    # The prompt shows before the program reads, and until then Ctrl-C is missed.
    while "State:\tS" not in Path(f"/proc/{prompt.child}/status").read_text():
        time.sleep(0.01)
    prompt.press(ctrl("C"), "ferry>")
    prompt.run('sizeof("ü")', "3")
    assert not prompt.screen.marks_pastes


# This is how libedit writes the file.
Path(home.name, ".ferry-history").write_text("_HiStOrY_V2_\n700\\040+\\0407\\012\n")
first = Prompt()
for check in lines_and_interrupts, tabs, pastes, unicode, editing, recall:
    check(first)
assert first.end(ctrl("D"))[0] == 0

second = Prompt(LANG="C.UTF-8")
history(second)
unicode(second)
assert second.end('puts("bye"); exit(7);\r') == (7, "bye")

dumb = Prompt(TERM="dumb")
plain(dumb)
assert dumb.end(ctrl("D"))[0] == 0

for words in "exit", " quit", "%quit", "{\r%quit":
    assert Prompt().end(words + "\r") == (
        0,
        ("  ...> " if "{" in words else "ferry> ") + words.split("\r")[-1],
    )

"""Types at ferry-repl through a terminal. Usage: terminal.py editor|plain COMMAND...

The prompt is plain, with no completion or history, if LLVM was built without libedit."""

import os
import pty
import select
import sys
import tempfile
import termios
import time
from pathlib import Path

editor = sys.argv[1] == "editor"
home = tempfile.TemporaryDirectory()
child, terminal = pty.fork()
if not child:
    os.execvpe(sys.argv[2], sys.argv[2:], {**os.environ, "HOME": home.name, "TERM": "vt100"})


def is_reading():
    if editor and termios.tcgetattr(terminal)[3] & termios.ICANON:
        return False
    return "State:\tS" in Path(f"/proc/{child}/status").read_text()


def expect(*wanted):
    seen = ""
    for text in wanted:
        while text not in seen:
            assert select.select([terminal], [], [], 120)[0], f"no {text!r} in {seen!r}"
            seen += os.read(terminal, 4096).decode(errors="replace")
        seen = seen.split(text, 1)[1]
    # The prompt shows before the program reads, and until then a key such as Ctrl-C is missed.
    deadline = time.monotonic() + 120
    while wanted and wanted[-1].endswith("> ") and not is_reading():
        assert time.monotonic() < deadline, "the prompt does not read the terminal"
        time.sleep(0.01)


def press(keys, *wanted):
    os.write(terminal, keys.encode())
    expect(*wanted)


expect("ferry> ")
press("int countOfThings = 40 +\r", "...> ")
press("1;\r", "ferry> ")
press("++countOfTh\t\r" if editor else "++countOfThings\r", "42", "ferry> ")
press("\x1b[A\r" if editor else "++countOfThings\r", "43", "ferry> ")
press("{ countOfThings = 0;\r", "...> ")
press("\x03", "ferry> ")
press("countOfThings * 2\r", "86", "ferry> ")
press('for (puts("looping"), fflush(stdout);;) clock();\r', "looping", "looping")
press("\x03", "started anew", "ferry> ")
press("countOfThings\r", "41", "ferry> ")
press("\x04")
assert os.waitpid(child, 0)[1] == 0

"""Just enough of a terminal to tell what ferry-repl's editor has drawn."""

import codecs
import re
import unicodedata

TOKEN = re.compile(r"\x1b\[([?\d]*)([A-Za-z])|[^\x1b]", re.DOTALL)


class Screen:
    def __init__(self, height, width):
        self.height, self.width = height, width
        # The rows that have scrolled off the top are kept. A row maps columns to characters.
        self.rows = [{}]
        self.row = self.column = 0
        self.marks_pastes = False
        self.decoder = codecs.getincrementaldecoder("utf-8")()
        self.pending = ""

    def lines(self):
        lines = ["".join(row.get(at, " ") for at in range(self.width)) for row in self.rows]
        return [line.rstrip() for line in lines]

    def feed(self, data):
        text, at = self.pending + self.decoder.decode(data), 0
        while token := TOKEN.match(text, at):
            at = token.end()
            if token[2]:
                self.obey(token[1], token[2])
            else:
                self.put(token[0])
        self.pending = text[at:]

    def obey(self, parameter, command):
        top = max(0, len(self.rows) - self.height)
        if parameter == "?2004":
            self.marks_pastes = command == "h"
        elif command in "AB":
            self.row += int(parameter) * (1 if command == "B" else -1)
            assert top <= self.row < len(self.rows), "the cursor was sent off the screen"
        elif command in "CD":
            self.column += int(parameter) * (1 if command == "C" else -1)
            assert 0 <= self.column < self.width, "the cursor was sent off the screen"
        elif command in "JK":
            self.rows[self.row] = {
                at: c for at, c in self.rows[self.row].items() if at < self.column
            }
            for below in self.rows[self.row + 1 :] if command == "J" else []:
                below.clear()
        else:
            assert command == "m", f"unknown sequence {parameter}{command}"

    def put(self, character):
        if character == "\r":
            self.column = 0
        elif character == "\n":
            self.row += 1
            self.rows += [{}] * (self.row == len(self.rows))
        elif unicodedata.combining(character):
            self.rows[self.row][self.column - 1] += character
        else:
            columns = 2 if unicodedata.east_asian_width(character) in "WF" else 1
            if self.column + columns > self.width:
                self.put("\r")
                self.put("\n")
            self.rows[self.row].update(
                zip(range(self.column, self.column + columns), [character, ""])
            )
            self.column += columns

"""terminal.py LINE COMMAND...: types a line at a client's prompt, and prints all that the terminal showed."""

import os
import pty
import sys

PROMPT = b"mysql> "


def read_to_prompt(terminal):
    shown = b""
    while not (shown.endswith(PROMPT) and b"\n" in shown):
        shown += os.read(terminal, 4096)
    return shown


line, *command = sys.argv[1:]
child, terminal = pty.fork()
if child == 0:
    os.execve(command[0], command, {**os.environ, "TERM": "dumb", "MYSQL_HISTFILE": os.devnull})
shown = read_to_prompt(terminal)
os.write(terminal, line.encode() + b"\n")
shown += read_to_prompt(terminal)
os.write(terminal, b"quit\n")
os.waitpid(child, 0)
sys.stdout.buffer.write(shown)

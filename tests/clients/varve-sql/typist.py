import os
import subprocess
from pathlib import Path

import pexpect

COMMAND = [os.environ["VARVE"], "sql", "--port", os.environ["PORT"]]
UP, LEFT, BACKSPACE, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x7f", "\x03", "\x04"


def start():
    environment = {**os.environ, "HOME": os.getcwd(), "TERM": "xterm"}
    shell = pexpect.spawn(COMMAND[0], COMMAND[1:], env=environment, encoding="utf-8", timeout=60)
    shell.expect_exact("varve> ")
    return shell


def type_in(keys, *answers):
    shell.send(keys)
    for answer in answers:
        shell.expect_exact(answer)


def wait_for_statement(text):
    look = [*COMMAND, "-e", "SHOW PROCESSLIST"]
    while text not in subprocess.run(look, check=True, capture_output=True, text=True).stdout:
        pass


shell = start()
type_in("CREATE DATABASE shop;\r", "OK", "varve> ")
type_in("use shop\r", "OK", "shop> ")
type_in("SELECT 'a;\r", "-> ")
type_in("b' AS two;\r", "| two |", "| a;  |", "| b   |", "1 row", "shop> ")
type_in(f"SELECT 40 + 1;{LEFT}{BACKSPACE}2\r", "42 |", "shop> ")
type_in(f"{UP}\r", "42 |", "shop> ")
type_in("SELECT 1 / 0;\r", "Warning 1365", "shop> ")
type_in("SELEC 1; CREATE DATABASE never;\r", "ERROR 1064", "shop> ")
type_in("DELIMITER //\r", "\n", "shop> ")
type_in("CREATE PROCEDURE p() BEGIN SELECT 6 * 9;\r", "-> ")
type_in("END// CALL p()//\r", "54 |", "OK", "shop> ")
type_in("DELIMITER ;\r", "\n", "shop> ")
type_in("CREATE USER ann\r", "-> ")
type_in("IDENTIFIED BY 'hunter2';\r", "OK", "shop> ")

type_in("DROP DATABASE\r", "-> ")
type_in(CTRL_C, "shop> ")
for _ in range(2):
    type_in("SELECT SLEEP(1000);\r")
    wait_for_statement("SLEEP(1000)")
    type_in(CTRL_C, "1 row", "shop> ")
type_in("SHOW DATABASES LIKE 'never';\r", "0 rows", "shop> ")
type_in(CTRL_D)
shell.expect(pexpect.EOF)
assert shell.wait() == 0

history = Path(".varve_history")
assert "hunter2" not in history.read_text() and "40 + 2" in history.read_text()
assert history.stat().st_mode & 0o077 == 0
shell = start()
type_in(f"{UP}\r", "0 rows", "varve> ")
type_in("KILL CONNECTION_ID(); SELECT 1;\r")
if shell.expect_exact(["varve: ", "ERROR"]) == 1:
    type_in("SELECT 1;\r", "varve: ")
shell.expect(pexpect.EOF)
assert shell.wait() == 1
print("ok: editing, history, delimiters, Ctrl-C and a lost connection")

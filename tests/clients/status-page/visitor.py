import base64
import contextlib
import os
import signal
import ssl
import sys
import threading
import time
import urllib.request

import pymysql
from prometheus_client.openmetrics.parser import text_string_to_metric_families
from selenium import webdriver
from selenium.webdriver.common.by import By

PORT, PAGE, PID = int(sys.argv[1]), sys.argv[2], int(sys.argv[3])
MARKUP = "<img src=x onerror=alert(1)>"


def connect(database=None):
    return pymysql.connect(host="127.0.0.1", port=PORT, user="root", database=database, autocommit=True).cursor()


def in_background(*statements, times=1):
    def run():
        # They end with the server.
        with contextlib.suppress(pymysql.OperationalError):
            cursor = connect("shop")
            for _ in range(times):
                for statement in statements:
                    cursor.execute(statement)
                time.sleep(0.01)

    threading.Thread(target=run, daemon=True).start()


def wait_until(what, holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline, f"{what}: {text('body')}"
        time.sleep(0.1)


def text(selector):
    return browser.execute_script("return document.querySelector(arguments[0]).innerText", selector)


def await_text(selector, words):
    wait_until(f"{words} in {selector}", lambda: words in text(selector))


def pause_a_job():
    """Starts another if one ends first."""
    for attempt in range(20):
        in_background(f"ALTER TABLE orders ADD INDEX by_total_{attempt} (total)")
        while not root.execute(f"SHOW INDEX FROM orders WHERE Key_name = 'by_total_{attempt}'"):
            root.execute("SHOW DDL JOBS")
            for job, _, _, state, _, percent, *_ in root.fetchall():
                if state == "paused":
                    return
                if state == "running" and percent > 0:
                    with contextlib.suppress(pymysql.MySQLError):
                        root.execute(f"PAUSE DDL JOB {job}")
    raise AssertionError("no job could be paused")


def log_in(user, password):
    browser.find_element(By.NAME, "user").send_keys(user)
    browser.find_element(By.NAME, "password").send_keys(password + "\n")


def fetch(url, headers, context=None):
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    return urllib.request.build_opener(*handlers).open(urllib.request.Request(url, headers=headers))


root = connect()
for statement in [
    "CREATE DATABASE shop",
    "USE shop",
    "CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, total INT, note TEXT)",
    "CREATE TABLE stock (id INT PRIMARY KEY, amount INT)",
    "INSERT INTO stock VALUES (1, 5), (2, 5)",
    "INSERT INTO orders (total, note) VALUES (1, 'first')",
    *["INSERT INTO orders (total, note) SELECT id, HEX(RANDOM_BYTES(300)) FROM orders"] * 15,
    "CREATE USER watcher IDENTIFIED BY 'pässword'",
    "GRANT PROCESS ON *.* TO watcher",
]:
    root.execute(statement)

options = webdriver.ChromeOptions()
options.binary_location = "/usr/bin/chromium"
quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic", "--no-first-run"]
for flag in ["--headless", "--disable-gpu", "--window-size=1400,1350", *quiet, *["--no-sandbox"] * (os.getuid() == 0)]:
    options.add_argument(flag)
options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
with webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver")) as browser:
    browser.get(PAGE)
    in_background("SELECT * FROM stock WHERE id = 2", "UPDATE stock SET amount = amount + 1 WHERE id = 2", times=10**6)
    root.execute("ALTER TABLE orders ADD INDEX finished (total, id)")
    pause_a_job()
    root.execute("BEGIN")
    root.execute("UPDATE stock SET amount = 4 WHERE id = 1")
    in_background("SET innodb_lock_wait_timeout = 999", f"UPDATE stock SET amount = LENGTH('{MARKUP}') WHERE id = 1")
    in_background(f"SELECT SLEEP(1) AS `{MARKUP}`")

    await_text("#role", "Takes writes")
    await_text("#waits", "Log in to see it.")
    await_text("#jobs", "paused")
    assert "done" not in text("#jobs")
    await_text("#locks", "waiting now")
    await_text("#memory", "budget 64 MiB")
    await_text("#members", "no replica set")
    await_text("#stalls", "memtables full")
    await_text("#levels", "data")
    for chart in ["rate", "latency", "memory", "amplification"]:
        line = f"return document.querySelector('#{chart} path:last-of-type').getAttribute('d')"
        wait_until(f"a line in {chart}", lambda line=line: "L" in browser.execute_script(line))
    assert not any(word in browser.page_source for word in ["stock", "orders", "shop", "root"])
    assert browser.get_log("browser") == []

    log_in("watcher", "wrong")
    await_text("#refusal", "Access denied for user 'watcher'")
    log_in("watcher", "pässword")
    await_text("#waits", MARKUP)
    await_text("#statements", MARKUP)
    await_text("#jobs", "ADD INDEX by_total")
    assert len(browser.find_elements(By.TAG_NAME, "img")) == 1, "only the logo"
    assert all("403" in entry["message"] for entry in browser.get_log("browser"))
    if path := os.environ.get("SCREENSHOT"):
        time.sleep(25)
        browser.save_screenshot(path)
    browser.find_element(By.ID, "logout").click()
    wait_until("the text goes", lambda: "stock" not in browser.page_source)

    answer = fetch(f"{PAGE}/metrics", {"Accept": "application/openmetrics-text"})
    assert answer.headers.get_content_type() == "application/openmetrics-text"
    families = {family.name: family for family in text_string_to_metric_families(answer.read().decode())}
    assert families["varve_schema_jobs"].samples[0].value == 1

    login = {"Authorization": "Basic " + base64.b64encode("watcher:pässword".encode()).decode()}
    secure = fetch(PAGE.replace("http", "https") + "/page/activity", login, ssl.create_default_context(cafile="watched/ca.pem"))
    assert "by_total" in secure.read().decode()

    os.kill(PID, signal.SIGKILL)
    await_text("#silence", "does not answer")
print("ok: charts, tables, logins, TLS, and markup shown as text")

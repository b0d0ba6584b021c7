"""Prints what PyMySQL and mysql-connector-python see of a server."""

import os
import ssl

import mysql.connector
import pymysql

SERVER = {"host": "127.0.0.1", "port": int(os.environ["PORT"]), "database": "drivers"}
PASSWORD = "pässword"


def with_pymysql(user, password, tls):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    transport = {"ssl": context} if tls else {"ssl_disabled": True}
    return pymysql.connect(user=user, password=password.encode(), **transport, **SERVER)


def with_connector(user, password, tls):
    return mysql.connector.connect(user=user, password=password, ssl_disabled=not tls, use_pure=True, **SERVER)


def error_number(error):
    return getattr(error, "errno", None) or error.args[0]


def log_in(connect):
    for user, password in [("sha", PASSWORD), ("native", PASSWORD), ("secure", PASSWORD), ("sha", "wrong")]:
        for tls in (False, True):
            try:
                with connect(user, password, tls) as connection:
                    cursor = connection.cursor()
                    cursor.execute("SHOW STATUS LIKE 'Ssl_version'")
                    print(user, tls, cursor.fetchall()[0])
            except (pymysql.Error, mysql.connector.Error) as error:
                print(user, tls, error_number(error))


def copy_every_type(connection, **options):
    cursor = connection.cursor(**options)
    cursor.execute("SELECT * FROM every_type WHERE id > %s ORDER BY id", (0,))
    rows = cursor.fetchall()
    print([column[:2] for column in cursor.description])
    for row in rows:
        values = [",".join(value) if isinstance(value, set) else value for value in row]
        cursor.execute(f"INSERT INTO copied VALUES ({', '.join(['%s'] * len(row))})", values)
    cursor.execute("SELECT * FROM copied ORDER BY id")
    print(*rows, "copied:", *cursor.fetchall(), sep="\n")
    connection.rollback()


def change_rows(connection):
    cursor = connection.cursor()
    cursor.executemany("INSERT INTO parent (name, born) VALUES (%s, %s)", [("ann", 1990), ("o'b", None)])
    print(cursor.rowcount, cursor.lastrowid)
    try:
        cursor.execute("INSERT INTO parent (id, name) VALUES (99, %s)", ("ANN",))
    except (pymysql.IntegrityError, mysql.connector.IntegrityError) as error:
        print(error)
    connection.rollback()


for connect in (with_pymysql, with_connector):
    print("#", connect.__name__)
    log_in(connect)
    with connect("sha", PASSWORD, True) as connection:
        copy_every_type(connection)
        change_rows(connection)

with with_connector("sha", PASSWORD, False) as connection:
    print("# prepared")
    copy_every_type(connection, prepared=True)
    print(connection.cursor().callproc("halve", (5, 0)))

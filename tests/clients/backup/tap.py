"""tap.py PORT SERVER_PORT BYTES: a way to the server that passes only so many of its bytes, and then says so."""

import socket
import sys
import threading

port, server_port, bytes_left = map(int, sys.argv[1:])


def relay(source: socket.socket, sink: socket.socket, is_counted: bool) -> None:
    global bytes_left
    while data := source.recv(1 << 16):
        bytes_left -= len(data) * is_counted
        if bytes_left < 0:
            print("shut", flush=True)
            return
        sink.sendall(data)


with socket.create_server(("127.0.0.1", port)) as listener:
    print("open", flush=True)
    while True:
        client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", server_port))
        threading.Thread(target=relay, args=(client, server, False)).start()
        threading.Thread(target=relay, args=(server, client, True)).start()

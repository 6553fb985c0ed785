"""Clients that stop half-way, on loopback. The benchmark of stalled clients uses these too."""

import socket


def send_raw(port, request):
    """Sends these bytes and reads nothing. Close the socket that it returns."""
    client = socket.socket()
    client.settimeout(30)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.connect(("127.0.0.1", port))
    client.sendall(request)
    return client


def head(method, path, headers=None):
    lines = "".join(f"{name}: {value}\r\n" for name, value in ({"Host": "localhost"} | (headers or {})).items())
    return f"{method} {path} HTTP/1.1\r\n{lines}\r\n".encode()


def stalled_upload(port, path, headers=None):
    form = {"Content-Type": "application/x-www-form-urlencoded", "Content-Length": 1000}
    return send_raw(port, head("POST", path, form | (headers or {})) + b"step=0&")


def unread_download(port, path, headers=None):
    return send_raw(port, head("GET", path, headers))

"""Stands on loopback before the server at argv[2], and fails as the file `fault` in the folder argv[1] says.

With a certificate as argv[3] it speaks TLS. It writes its port to `port`, and each fault that it commits to `log`.
"""
import http.client
import ssl
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER = Path(sys.argv[1])


class Proxy(BaseHTTPRequestHandler):
    def forward(self, body: bytes) -> tuple[int, bytes]:
        server = http.client.HTTPConnection(sys.argv[2].removeprefix("http://"))
        headers = {key: value for key, value in self.headers.items() if key != "Accept-Encoding"}
        server.request("POST", self.path, body, headers)
        reply = server.getresponse()
        return reply.status, reply.read()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        fault = (FOLDER / "fault").read_text()
        commits = "recordings" in self.path
        if fault == "blind" and not self.path.count("INSERT"):
            status, answer = 200, b""
        elif fault == "failing" or (fault == "half" and commits):
            status, answer = 500, str(self.headers).encode()
        else:
            status, answer = self.forward(body)
        silent = fault == "silent" and commits
        if silent or status == 500:
            with (FOLDER / "log").open("a") as log:
                print(fault, file=log)
        if silent:
            time.sleep(100)
            return
        self.send_response(status)
        self.end_headers()
        self.wfile.write(answer)


proxy = ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
if len(sys.argv) > 3:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[3])
    proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
(FOLDER / "port").write_text(f"{proxy.server_port}\n")
proxy.serve_forever()

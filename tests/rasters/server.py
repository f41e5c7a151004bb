"""A web server on this machine that gives parts of files, and records what it was asked for.

It has a process of its own, as GDAL makes some requests while holding the interpreter's lock.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = FOLDER / Path(unquote(urlsplit(self.path).path)).name
        content, status, headers = b"", 404, {}
        if path.is_file():
            content, status, headers = path.read_bytes(), 200, {"ETag": f'"{path.stat().st_mtime_ns}"'}
            wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
            if wanted and "/no-ranges/" not in self.path:
                start, stop = int(wanted[1]), min(int(wanted[2]) + 1, len(content))
                headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(content)}"
                content, status = content[start:stop], 206
        sent = b"" if self.command == "HEAD" else content
        with (FOLDER / "requests.log").open("a") as log:
            print(json.dumps({"path": self.path, "bytes": len(sent), "login": self.headers["Authorization"]}), file=log)
        self.send_response(status)
        for key, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(sent)

    do_HEAD = do_PUT = do_GET


if __name__ == "__main__":
    FOLDER = Path(sys.argv[1])
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()

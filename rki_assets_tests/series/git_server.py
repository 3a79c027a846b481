"""git's own HTTP server on loopback, which counts its requests."""

import os
import subprocess
from contextlib import contextmanager, suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import urlsplit


def git(repository, *arguments, given=None):
    plain = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", f"--git-dir={repository}", *arguments]
    return subprocess.run(command, input=given, check=True, capture_output=True, env=plain).stdout


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        server = self.server
        server.requests.append(self.path)
        # Asked as a proxy, it answers for the other host itself.
        path, query = urlsplit(self.path)[2:4]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = server.faults.get(path.split("/")[1].removesuffix(".git"))
        if fault == "silence":
            server.closing.wait(20)
            return
        if fault:
            self.send_error(fault)
            return
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=variables, capture_output=True
        )
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        server.bytes_sent += len(content)
        with suppress(ConnectionError):
            self.send_response(int(headers.pop("Status", "200")[:3]))
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


class GitServer(ThreadingHTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root, self.url = root, f"http://127.0.0.1:{self.server_port}"
        self.requests, self.bytes_sent, self.faults, self.closing = [], 0, {}, Event()

    def repository(self, series):
        path = self.root / f"{series.repository}.git"
        if not path.exists():
            git(path, "init", "--bare", "--initial-branch=main", "--object-format=sha1")
            git(path, "config", "uploadpack.allowFilter", "true")
        return path

    def publish(self, series, versions):
        """`versions` maps tags to the file's bytes, or to a mapping of paths to bytes.

        In place of a tag, a time gives a commit of that time without one.
        """
        stream = b""
        for tag, files in versions.items():
            seconds = int(tag.timestamp()) if isinstance(tag, datetime) else 0
            stream += b"commit refs/heads/main\n"
            stream += b"committer Test <test@example.org> %d +0000\ndata 0\n" % seconds
            stream += b"deleteall\n"
            for path, content in (
                files if isinstance(files, dict) else {series.file: files}
            ).items():
                stream += b"M 644 inline %s\ndata %d\n%s\n" % (path.encode(), len(content), content)
            if not seconds:
                stream += f"reset refs/tags/{tag}\nfrom refs/heads/main\n".encode()
        git(self.repository(series), "fast-import", "--force", "--quiet", given=stream)


@contextmanager
def serving_git(root):
    root.mkdir(exist_ok=True)
    with GitServer(root) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()

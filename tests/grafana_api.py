"""Stands in for the parts of Grafana's HTTP API that the playbook calls, as Grafana's documentation gives them.

As a program it stands in for `grafana server --config=FILE`. Its database is failing while a file named `ill` lies
beside that one.
"""

import configparser
import contextlib
import http.server
import json
import sys
import threading
from pathlib import Path

TOKEN = "a-token-only-for-this-test"
NOT_FOUND = 404, {"message": "Not found"}


class Grafana:
    def __init__(self, is_well=lambda: True):
        self.folders, self.sources, self.secrets, self.dashboards = {}, {}, {}, {}
        self.writes, self.is_well, self.reaches_prometheus = [], is_well, True

    def store_source(self, body):
        """Secrets go in, and only their names come out."""
        uid = body["uid"]
        self.secrets[uid] = self.secrets.get(uid, {}) | body.pop("secureJsonData", {})
        version = self.sources.get(uid, {}).get("version", 0) + 1
        added = {"id": 1, "version": version, "secureJsonFields": dict.fromkeys(self.secrets[uid], True)}
        self.sources[uid] = {"isDefault": False, "readOnly": False} | body | added
        return 200, {"datasource": self.sources[uid]}

    def answer(self, method, path, body):
        if method != "GET":
            self.writes.append(f"{method} {path}")
        match method, *path.removeprefix("/api/").split("/"):
            case "GET", "folders", uid if uid in self.folders:
                return 200, self.folders[uid]
            case "POST", "folders":
                return 200, self.folders.setdefault(body["uid"], body)
            case "GET", "datasources", "uid", uid if uid in self.sources:
                return 200, self.sources[uid]
            case "GET", "datasources", "uid", uid, "health" if uid in self.sources:
                failure = 400, {"status": "ERROR", "message": "connection refused"}
                return (200, {"status": "OK"}) if self.reaches_prometheus else failure
            case "POST", "datasources":
                if any(body[key] == each[key] for each in self.sources.values() for key in ("name", "uid")):
                    return 409, {"message": "data source with the same name already exists"}
                return self.store_source(body)
            case "PUT", "datasources", "uid", uid if uid in self.sources:
                return self.store_source(body)
            case "GET", "dashboards", "uid", uid if uid in self.dashboards:
                return 200, {"dashboard": self.dashboards[uid], "meta": {}}
            case "POST", "dashboards", "db" if body["folderUid"] in self.folders:
                self.dashboards[body["dashboard"]["uid"]] = body["dashboard"] | {"id": 1, "version": 1}
                return 200, {"status": "success"}
        return NOT_FOUND


def server(grafana, port=0):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
            if self.path == "/api/health":
                status, body = (
                    (200, {"database": "ok"}) if grafana.is_well() else (503, {"database": "failing"})
                )
            elif self.headers["Authorization"] != f"Bearer {TOKEN}":
                status, body = 401, {"message": "Unauthorized"}
            else:
                status, body = grafana.answer(self.command, self.path, sent)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_POST = do_PUT = do_GET

        def log_message(self, *arguments):
            pass

    return http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler)


@contextlib.contextmanager
def serving(grafana):
    with server(grafana) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{running.server_port}"
        finally:
            running.shutdown()


if __name__ == "__main__":
    file = Path(next(word for word in sys.argv if word.startswith("--config=")).partition("=")[2])
    settings = configparser.ConfigParser(interpolation=None)
    settings.read(file)
    stand_in = Grafana(is_well=lambda: not file.with_name("ill").exists())
    server(stand_in, settings.getint("server", "http_port")).serve_forever()

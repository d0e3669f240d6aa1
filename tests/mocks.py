"""Web servers on loopback, which stand in for a proxy, a mirror or a container registry."""

import contextlib
import hashlib
import http.server
import json
import threading

# Nothing listens here, so only a proxy can answer for it.
BEYOND_THE_PROXY = "http://127.0.0.1:9"


@contextlib.contextmanager
def serving(answer):
    """answer(path) gives bytes, (bytes, type), an address to redirect to, or None. Yields (address, asked)."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            found = answer(self.path)
            body, kind = found if isinstance(found, tuple) else (found, "application/octet-stream")
            self.send_response({str: 302, bytes: 200}.get(type(body), 404))
            if isinstance(body, str):
                self.send_header("Location", body)
            body = body if isinstance(body, bytes) else b""
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def registry(layer, architecture):
    """An `answer` by which every name is the one image that this tar file is."""
    blobs = {}

    def stored(kind, content):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        blobs[digest] = content, f"application/vnd.oci.image.{kind}"
        return {"mediaType": blobs[digest][1], "digest": digest, "size": len(content)}

    layers = [stored("layer.v1.tar", layer)]
    rootfs = {"type": "layers", "diff_ids": [layers[0]["digest"]]}
    config = {"architecture": architecture, "os": "linux", "config": {}, "rootfs": rootfs}
    manifest = {
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": stored("config.v1+json", json.dumps(config).encode()),
        "layers": layers,
    }
    top = blobs[stored("manifest.v1+json", json.dumps(manifest).encode())["digest"]]
    return lambda path: b"{}" if path == "/v2/" else top if "/manifests/" in path else blobs.get(path[-71:])

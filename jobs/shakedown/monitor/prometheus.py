"""A small client of Prometheus' HTTP API."""

import base64
import http.client
import json
import re
import ssl
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from shakedown.core.errors import InputError

ENDPOINTS = "monitoring/endpoints.json"


class Endpoints(TypedDict, total=False):
    """Where the monitoring playbook put Prometheus and Grafana."""

    prometheus: str
    prometheus_user: str | None
    prometheus_password_file: str | None
    prometheus_ca_file: str | None
    grafana: str | None
    grafana_password_file: str | None
    grafana_note: str  # A line for the user: where Grafana is, or why there is none.


class InstantAnswer(TypedDict):
    metric: dict[str, str]  # Its labels.
    value: tuple[float, str]  # The time, and the value as text.


class RangeAnswer(TypedDict):
    metric: dict[str, str]
    values: list[tuple[float, str]]


def quoted(text: str) -> str:
    """A PromQL string that holds `text`, whatever is in it."""
    return json.dumps(text, ensure_ascii=False)


def any_of(texts: Iterable[str]) -> str:
    """A PromQL string for =~ that matches just these."""
    return quoted("|".join(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text) for text in texts))


def endpoints_beside(campaign: Path) -> Endpoints:
    """What the playbook recorded in the shared directory that holds `campaign`; empty if there is none."""
    path = campaign.resolve().parent.parent / ENDPOINTS
    try:
        endpoints: Endpoints = json.loads(path.read_bytes())
        return Endpoints(**endpoints)  # A TypeError, if the file holds no JSON object.
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise InputError(f"{path}: is damaged; run the monitoring playbook again") from None


@dataclass(frozen=True)
class Prometheus:
    url: str
    user: str = ""
    password: str = field(default="", repr=False)
    ca_file: str | None = None

    @classmethod
    def from_endpoints(cls, endpoints: Endpoints) -> "Prometheus":
        secret = endpoints.get("prometheus_password_file")
        return cls(
            endpoints["prometheus"],
            endpoints.get("prometheus_user") or "",
            Path(secret).read_text().strip() if secret else "",
            endpoints.get("prometheus_ca_file"),
        )

    def call(self, path: str, parameters: Mapping[str, str | float]) -> Any:
        if not re.match(r"https?://[^@/]+(/|$)", self.url):
            raise InputError("Prometheus' address must look like http://HOST:PORT, with no password in it")
        url = f"{self.url.rstrip('/')}/api/v1/{path}"
        request = urllib.request.Request(url, urllib.parse.urlencode(parameters).encode())
        if self.password:
            token = base64.b64encode(f"{self.user}:{self.password}".encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        secure = urllib.request.HTTPSHandler(context=self._trust()) if url.startswith("https") else None
        # A site's web proxy leads out of the cluster, and Prometheus is inside it.
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), *filter(None, [secure]))
        try:
            with opener.open(request, timeout=120) as answer:
                return json.load(answer)["data"]
        except urllib.error.HTTPError as error:
            said = error.read(400).decode(errors="replace").strip()
            raise InputError(
                f"{self.url}: answered {error.code} ({said}); check the address and password"
            ) from None
        except (OSError, ValueError, KeyError, TypeError, http.client.HTTPException) as error:
            raise InputError(
                f"{self.url}: no Prometheus answers ({error}); "
                "run this on the monitoring host, or open a tunnel to it and pass --prometheus"
            ) from None

    def _trust(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise InputError(f"{self.ca_file}: {error}; name the authority's certificate, in PEM") from None

    def query(self, expr: str, at: float | None = None) -> list[InstantAnswer]:
        return list(self.call("query", {"query": expr, **({} if at is None else {"time": at})})["result"])

    def query_range(self, expr: str, start: float, end: float, step: float) -> list[RangeAnswer]:
        return list(
            self.call("query_range", {"query": expr, "start": start, "end": end, "step": step})["result"]
        )

    def label_values(self, selector: str, label: str, start: float, end: float) -> list[str]:
        found = self.call("series", {"match[]": selector, "start": start, "end": end})
        return sorted({series[label] for series in found if label in series})

"""Reading a report back without a browser."""

import base64
import csv
import gzip
import html
import io
import json
import re

from shakedown import report


def _words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


class Report:
    def __init__(self, *campaigns, **baselines):
        self.path = report.write(campaigns, campaigns[0] / "report.html", baselines)
        self.html = self.path.read_text()
        self.sections = dict(re.findall(r'<section id="([^"]+)"[^>]*>(.*?)</section>', self.html, re.DOTALL))

    def pack(self, number):
        packed = re.search(f'id="pack-{number}">([^<]*)<', self.html)[1]
        return json.loads(gzip.decompress(base64.b64decode(packed)))

    def text(self, section):
        return _words(self.sections[section])

    def _named(self, title):
        """From a chart's or a table's opening to the next one's."""
        parts = self.html.split(' data-name="')
        return next(part for part in parts if part.startswith(f'{html.escape(title)}"'))

    def csv(self, title):
        number = re.search(r'data-csv="(\d+)"', self._named(title))[1]
        return list(csv.DictReader(io.StringIO(self.pack(number))))

    def svg(self, title):
        return re.search(r"<svg.*?</svg>", self._named(title), re.DOTALL)[0]

    def rows(self, title):
        table = re.search(r"<table>.*?</table>", self._named(title), re.DOTALL)[0]
        return [
            [_words(cell) for cell in re.findall(r"<t[dh]\b[^>]*>(.*?)</t[dh]>", row, re.DOTALL)]
            for row in re.findall(r"<tr>.*?</tr>", table, re.DOTALL)
        ]

    def runs(self):
        return self.pack(re.search(r'id="runs" data-pack="(\d+)"', self.html)[1])

    def opened(self, run):
        """The parts that a run opens to, by title."""
        return {part.get("title"): part for part in self.pack(run["pack"])[run["place"]] if part}

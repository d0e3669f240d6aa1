"""The report in headless Chromium, as a reader meets it."""

import csv
import shutil
from xml.etree import ElementTree

import pytest
from bench.fleets import Fleet
from playwright.sync_api import expect, sync_playwright
from pretend_slurm import Cluster
from report_campaigns import HOSTILE, hostile, networks
from synthetic import write_sized

from shakedown import report

FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
PATIENCE_MS = 180_000


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=FLAGS.split())


@pytest.fixture
def visit(browser):
    """Opens a campaign's report offline. Any console message, error or request then fails the test."""
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 800})
    context.set_default_timeout(PATIENCE_MS)
    page, noise, requests, opened = context.new_page(), [], [], []
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", lambda error: noise.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(campaign):
        opened.append(report.write(campaign, campaign / "report.html").as_uri())
        page.goto(opened[-1])
        expect(page.locator("#range")).not_to_be_empty()
        return page

    yield open_report
    context.close()
    assert noise == []
    assert [url for url in requests if not url.startswith(("blob:", "data:"))] == opened


def download(page, figure, kind):
    with page.expect_download() as started:
        figure.get_by_role("button", name=kind, exact=True).click()
    return started.value


def rows_of(saved):
    with open(saved.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def unfold(page):
    while folded := page.locator("button.more").count():
        page.locator("button.more").first.click()
        expect(page.locator("button.more")).to_have_count(folded - 1)


def test_a_chart_saves_as_svg_and_csv_even_if_it_was_folded_away(visit, tmp_path):
    page = visit(networks(tmp_path / "c"))
    mosaics = page.locator('figure[data-name="sweep (proxy): bytes from rank to rank"]')
    expect(mosaics).to_have_count(1)
    unfold(page)
    expect(mosaics).to_have_count(6)
    picture = download(page, mosaics.last, "SVG")
    assert picture.suggested_filename == "sweep-proxy-bytes-from-rank-to-rank.svg"
    texts = [each.text for each in ElementTree.parse(picture.path()).iterfind(".//{*}text")]
    assert {"interconnect=tcp, nodes=1, 16 ranks", "from rank", "1 MiB"} <= set(texts)
    assert sum(int(row["bytes"]) for row in rows_of(download(page, mosaics.last, "CSV"))) == 16 * (
        2**20 + 4096
    )


def test_it_fits_a_laptop_and_prints_without_its_controls(visit, tmp_path):
    page = visit(networks(tmp_path / "c"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280
    spilled = """[...document.querySelectorAll("svg text")].filter((text) => {
        const [own, frame] = [text, text.ownerSVGElement].map((each) => each.getBoundingClientRect());
        return own.left < frame.left || own.right > frame.right
            || own.top < frame.top || own.bottom > frame.bottom;
    }).map((text) => text.textContent)"""
    assert page.evaluate(spilled) == []
    page.emulate_media(media="print")
    expect(page.locator("#profiles svg").first).to_be_visible()
    expect(page.locator("nav:visible, .saves:visible, #search:visible")).to_have_count(0)
    assert 3 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 10


def test_a_run_opens_to_its_evidence_and_hostile_text_stays_text(visit, tmp_path):
    page = visit(hostile(tmp_path / "c"))
    unfold(page)
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator("#left-out td", has_text=f"39 {HOSTILE}")).to_have_count(1)
    page.locator("#run-rows button").first.press("Enter")
    opened = page.locator("dialog")
    expect(opened.locator("pre")).to_have_text([f"srun {HOSTILE}", f"printed {HOSTILE}"])
    expect(opened.locator("tr", has_text="Context switches").locator("td")).to_have_text(
        ["Context switches", "1,234", "1,234"]
    )
    expect(opened.locator("tr", has_text="unknown").locator("td")).to_have_text([HOSTILE, "unknown", HOSTILE])
    page.keyboard.press("Escape")
    expect(opened).to_be_hidden()
    assert page.evaluate("[window.hacked, document.querySelectorAll('img, [href^=javascript]').length]") == [
        None,
        0,
    ]
    row = rows_of(download(page, page.locator("#comparisons figure").first, "CSV"))[0]
    assert (row["workload"], row["level"]) == (HOSTILE, "'=cmd|' /C calc'!A0")


def test_ten_thousand_runs_are_paged_filtered_and_opened(visit, tmp_path):
    campaign = write_sized(tmp_path / "c", 10_000)
    page = visit(campaign)
    shown = page.locator("#range")
    expect(shown).to_have_text("1 to 25 of 10,000")
    assert page.evaluate("document.querySelectorAll('*').length") < 20_000
    page.locator("#next").click()
    expect(shown).to_have_text("26 to 50 of 10,000")

    failed = sum(path.read_text().count('"status":"failed"') for path in campaign.glob("records/*.jsonl"))
    page.select_option("#status", "failed")
    expect(shown).to_have_text(f"1 to {min(failed, 25)} of {failed}")
    page.locator("#results a[data-search]").first.click()
    expect(shown).to_have_text("1 to 10 of 10")
    page.fill("#search", "workload=cg nodes=4 QUIET")
    expect(shown).to_have_text("1 to 25 of 200")
    page.fill("#search", "b0009-c999")
    page.locator("#run-rows tr").click()
    expect(page.locator("dialog")).to_contain_text(
        "srun --nodes=4 --ntasks=64 apptainer exec image.sif lattice"
    )
    page.keyboard.press("Escape")
    page.fill("#search", "no such run")
    expect(shown).to_have_text("No run matches")


def test_a_certificate_prints_with_every_column_on_the_page(browser, tmp_path, monkeypatch):
    slurm = Cluster(monkeypatch, tmp_path, 12)
    slurm.plan(fleet=Fleet(slurm.nodes, slow={"n003": "stream"}), repeats=2).run()
    page = browser.new_page(viewport={"width": 700, "height": 990})  # A4, within its margins.
    page.goto(report.write(slurm.run.directory, tmp_path / "certificate.html").as_uri())
    page.emulate_media(media="print")
    expect(page.locator("h1")).to_have_text("11 pass, 1 fail, 0 untested")
    expect(page.locator("#signatures")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert 3 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 6
    page.close()

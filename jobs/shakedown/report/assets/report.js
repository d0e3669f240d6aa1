"use strict";
// Saving charts, unfolding long lists, and the list of runs. Text from a campaign only ever becomes text nodes.

const PAGE = 25;
const byId = (id) => document.getElementById(id);

async function unpack(number) {
  const bytes = Uint8Array.from(atob(byId(`pack-${number}`).textContent), (letter) => letter.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function element(tag, children = [], properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[children].flat());
  return made;
}

function save(button, extension, type, text) {
  const title = button.closest("[data-name]").dataset.name;
  const name = title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-").slice(0, 80) ?? "chart";
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", [], { href, download: `${name}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// Without the byte-order mark, Excel guesses at the encoding.
const saveCsv = (button, text) => save(button, "csv", "text/csv", `\ufeff${text}`);

document.addEventListener("click", async ({ target }) => {
  const { svg, csv, more, into } = target.dataset;
  if (svg !== undefined) {
    const chart = target.closest("figure").querySelector("svg");
    save(target, "svg", "image/svg+xml", new XMLSerializer().serializeToString(chart));
  } else if (csv !== undefined) {
    saveCsv(target, await unpack(csv));
  } else if (more !== undefined) {
    const list = target.parentElement.querySelector(into);
    target.remove();
    list.insertAdjacentHTML("beforeend", await unpack(more)); // Escaped when the report was written.
  }
});

function drawFigure({ title, svg, csv }) {
  const buttons = [element("button", "SVG"), element("button", "CSV")];
  buttons[0].dataset.svg = "";
  buttons[1].onclick = () => saveCsv(buttons[1], csv);
  const figure = element("figure", [], { innerHTML: svg }); // Escaped when the report was written.
  figure.dataset.name = title;
  figure.append(element("div", buttons, { className: "saves" }));
  return figure;
}

function describe({ title, note, text, wrapped, columns, rows, links, figures }) {
  const parts = title ? [element("h3", title)] : [];
  if (note) parts.push(element("p", note, { className: "quiet" }));
  if (text) parts.push(element("pre", text, { className: wrapped ? "wrapped" : "" }));
  if (rows) {
    const row = (tag, cells) => element("tr", cells.map((cell) => element(tag, cell)));
    const table = element("table", [...(columns ? [row("th", columns)] : []), ...rows.map((cells) => row("td", cells))]);
    parts.push(element("div", table, { className: "scroll" }));
  }
  if (figures) parts.push(element("div", figures.map(drawFigure), { className: "figures" }));
  for (const [label, href] of links ?? []) {
    parts.push(element("p", element("a", label, { href, target: "_blank", rel: "noopener noreferrer" })));
  }
  return parts;
}

async function openRun(run) {
  const parts = (await unpack(run.pack))[run.place];
  byId("run-title").textContent = [run.workload, run.configuration].filter(Boolean).join(": ");
  byId("run-body").replaceChildren(...parts.flatMap(describe));
  byId("run").showModal();
  byId("run").scrollTop = 0;
}

function runRow(run) {
  const tone = { ok: "", superseded: "quiet" }[run.status] ?? "worse";
  const cells = [
    element("td", element("button", run.id)),
    element("td", run.workload),
    element("td", run.configuration),
    element("td", run.status, { className: tone }),
    element("td", run.result),
    element("td", run.notes),
  ];
  return element("tr", cells, { onclick: () => openRun(run) });
}

// Words match anywhere. A whole tag, such as nodes=2, matches only itself, and so not nodes=20.
function matcher(query, tags) {
  const tests = query.split(",").map((term) => term.trim()).flatMap((term) => {
    if (tags.has(term)) return [(run) => run.tags.includes(term)];
    return term.split(/\s+/).map((word) => {
      const folded = word.toLowerCase();
      return tags.has(word) ? (run) => run.tags.includes(word) : (run) => run.text.includes(folded);
    });
  });
  return (run) => tests.every((test) => test(run));
}

async function listRuns() {
  const runs = await unpack(byId("runs").dataset.pack);
  const tags = new Set(runs.flatMap((run) => run.tags));
  for (const run of runs) {
    run.text = [run.id, run.status, run.notes, run.hosts, ...run.tags].join(" ").toLowerCase();
  }
  for (const status of new Set(runs.map((run) => run.status))) byId("status").append(new Option(status));

  let found = runs;
  let first = 0;
  const show = (from) => {
    first = from;
    const last = Math.min(first + PAGE, found.length);
    byId("run-rows").replaceChildren(...found.slice(first, last).map(runRow));
    const [a, b, all] = [first + 1, last, found.length].map((count) => count.toLocaleString("en"));
    byId("range").textContent = found.length ? `${a} to ${b} of ${all}` : "No run matches";
    byId("previous").disabled = first === 0;
    byId("next").disabled = last === found.length;
  };
  const filter = () => {
    const [matches, status] = [matcher(byId("search").value, tags), byId("status").value];
    found = runs.filter((run) => (!status || run.status === status) && matches(run));
    show(0);
  };
  byId("search").oninput = byId("status").onchange = filter;
  byId("previous").onclick = () => show(first - PAGE);
  byId("next").onclick = () => show(first + PAGE);
  byId("run").onclick = ({ target, offsetX }) => {
    if (target === byId("run") && (offsetX < 0 || offsetX > target.offsetWidth)) target.close();
  };
  document.addEventListener("click", ({ target }) => {
    if (target.dataset.search === undefined) return;
    byId("search").value = target.dataset.search;
    byId("status").value = "";
    filter();
  });
  filter();
}

listRuns();

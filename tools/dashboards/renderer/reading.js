// What a drawn dashboard shows, for the tests.
import { formattedValueToString, getFieldDisplayName } from "@grafana/data";
import { VizPanel, sceneGraph } from "@grafana/scenes";
import { marksOf } from "./stand_ins.jsx";

export const panelsOf = (scene) => sceneGraph.findAllObjects(scene, (each) => each instanceof VizPanel);
export const dataOf = (panel) => panel.applyFieldConfig(sceneGraph.getData(panel).state.data);

function field(each, frame, frames, isDetailed) {
  const shown = isDetailed ? each.values.map((value) => each.display(value)) : [];
  const links = each.config.links?.length ? each.values.map((_, valueRowIndex) => each.getLinks({ valueRowIndex })[0].href) : [];
  return {
    name: getFieldDisplayName(each, frame, frames).trim(),
    kind: each.type,
    unit: each.config.unit ?? "",
    hidden: Boolean(each.config.custom?.hidden),
    colour: each.config.color?.fixedColor ?? "",
    values: each.values,
    texts: shown.map((value) => formattedValueToString(value).trim()),
    colours: shown.map(({ color }) => color ?? ""),
    links,
  };
}

// Text of which some is hidden, other than by scrolling.
function cutShort(root) {
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const found = [];
  while (texts.nextNode()) {
    const range = document.createRange();
    range.selectNodeContents(texts.currentNode);
    const own = range.getBoundingClientRect();
    for (let box = texts.currentNode.parentElement; own.width && box !== root; box = box.parentElement) {
      const { overflowX, overflowY } = getComputedStyle(box);
      if (/auto|scroll/.test(overflowX + overflowY)) break;
      const room = box.getBoundingClientRect();
      if (overflowX === "hidden" && (own.right > room.right + 1 || own.left < room.left - 1 || own.bottom > room.bottom + 4)) {
        found.push(texts.currentNode.textContent);
        break;
      }
    }
  }
  return found;
}

function readPanel(panel) {
  const data = dataOf(panel);
  const element = document.querySelector(`[data-viz-panel-key="${panel.state.key}"]`);
  const kind = panel.state.pluginId;
  const isDetailed = kind !== "heatmap" && kind !== "timeseries";
  const crashed = element.querySelector("details") ? [element.innerText] : [];
  return {
    title: panel.interpolate(panel.state.title, undefined, "text"),
    kind,
    height: element.offsetHeight,
    text: element.innerText,
    errors: [...(data.errors ?? []).map(({ message }) => message), ...crashed],
    start: data.timeRange.from / 1000,
    end: data.timeRange.to / 1000,
    frames: data.series.map((frame) => frame.fields.map((each) => field(each, frame, data.series, isDetailed))),
    marks: marksOf(data).map(({ time, timeEnd, title, text }) => ({ start: time / 1000, end: timeEnd / 1000, title, text })),
    cut: cutShort(element),
    has_canvas: Boolean(element.querySelector("canvas")),
  };
}

export function read(scene, links) {
  const variables = scene.state.$variables.state.variables.map(({ state }) => state);
  const layers = scene.state.$data.state.layers.map(({ state }) => state);
  return {
    variables: Object.fromEntries(variables.map(({ name, value }) => [name, [value].flat().join()])),
    options: Object.fromEntries(variables.map(({ name, options }) => [name, options.map(({ value }) => value)])),
    errors: [
      ...variables.filter(({ error }) => error).map(({ name, error }) => `$${name}: ${error.message ?? error}`),
      ...layers.filter(({ data }) => data?.state === "Error").map(({ name }) => `the annotation ${name} failed`),
    ],
    links: Object.fromEntries(links.map(({ title, url }) => [title, url])),
    panels: panelsOf(scene).map(readPanel),
  };
}

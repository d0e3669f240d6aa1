// A Prometheus data source, as Grafana's manual describes its own. The page's server passes the calls on.
import { DataSourceApi, FieldType, createDataFrame, rangeUtil } from "@grafana/data";
import { sceneGraph } from "@grafana/scenes";
import { of } from "rxjs";

export const calls = { pending: 0 };

async function call(path, parameters) {
  calls.pending += 1;
  try {
    const answer = await fetch(`/api/${path}`, { method: "POST", body: JSON.stringify(parameters) });
    if (!answer.ok) throw new Error(await answer.text());
    return await answer.json();
  } finally {
    calls.pending -= 1;
  }
}

const asString = (text) => String(text).replace(/[\\"]/g, "\\$&");
const asPattern = (text) => asString(String(text).replace(/[\\$^*{}[\]+?.()|]/g, "\\$&"));

// A variable that can have several values is escaped for =~, and any other for =.
function escaped(value, variable) {
  if (!variable.multi && !variable.includeAll) return asString(value);
  const patterns = [value].flat().map(asPattern);
  return patterns.length > 1 ? `(${patterns.join("|")})` : patterns[0];
}

function filled(text, { scopedVars, range }, step = 0) {
  const seconds = Math.round((range.to - range.from) / 1000);
  const own = { __range: `${seconds}s`, __range_s: seconds, __interval: `${step}s`, __interval_ms: 1000 * step };
  const known = { ...scopedVars, ...Object.fromEntries(Object.entries(own).map(([name, value]) => [name, { value }])) };
  return sceneGraph.interpolate(scopedVars.__sceneObject.value.valueOf(), text, known, escaped);
}

const named = (format, labels) => format.replace(/\{\{\s*(\w+)\s*\}\}/g, (_, label) => labels[label] ?? "");
const number = (text) => Number(text.replace("Inf", "Infinity"));
const written = ({ __name__ = "", ...labels }) =>
  `${__name__}{${Object.entries(labels).map(([label, text]) => `${label}="${text}"`)}}`;

function seriesFrame({ metric, value, values = [value] }, refId, legend, step) {
  const time = { name: "Time", type: FieldType.time, values: values.map(([at]) => 1000 * at) };
  const config = { displayNameFromDS: legend ? named(legend, metric) : written(metric) };
  const numbers = { name: "Value", type: FieldType.number, values: values.map(([, text]) => number(text)) };
  const fields = [{ ...time, config: step ? { interval: 1000 * step } : {} }, { ...numbers, config, labels: metric }];
  return createDataFrame({ refId, fields });
}

function tableFrame(result, refId, valueName) {
  const labels = [...new Set(result.flatMap(({ metric }) => Object.keys(metric)))].sort();
  const column = (name, type, read) => ({ name, type, values: result.map(read) });
  const fields = [
    column("Time", FieldType.time, ({ value }) => 1000 * value[0]),
    ...labels.map((label) => column(label, FieldType.string, ({ metric }) => metric[label] ?? "")),
    column(valueName, FieldType.number, ({ value }) => number(value[1])),
  ];
  return createDataFrame({ refId, fields });
}

// Samples that follow each other at the step make one region.
function events(annotation, frames) {
  const step = rangeUtil.intervalToMs(annotation.step || "60s");
  return frames.flatMap(({ fields: [times, { values, labels }] }) => {
    const title = named(annotation.titleFormat ?? "", labels);
    const text = named(annotation.textFormat ?? "", labels);
    const found = [];
    for (const time of annotation.useValueForTime ? values.map(Math.floor) : times.values.filter((_, at) => values[at] > 0)) {
      if (found.length && found.at(-1).timeEnd + step >= time) found.at(-1).timeEnd = time;
      else found.push({ time, timeEnd: time, title, text });
    }
    return found;
  });
}

export class Prometheus extends DataSourceApi {
  constructor(interval) {
    super({ uid: "shakedown", name: "Shakedown", type: "prometheus", meta: {} });
    this.interval = interval;
    this.annotations = {
      prepareAnnotation: (annotation) => annotation,
      prepareQuery: ({ expr, step }) => ({ expr, range: true, interval: step || "60s" }),
      processEvents: (annotation, frames) => of(events(annotation, frames)),
    };
  }

  async frames(target, request) {
    const [from, to] = [request.range.from / 1000, request.range.to / 1000];
    const least = rangeUtil.intervalToSeconds(target.interval || this.interval);
    const step = Math.ceil(Math.max(request.intervalMs / 1000, least, (to - from) / 11000));
    const query = filled(target.expr, request, step);
    const down = (time) => Math.floor(time / step) * step;
    const { result } = await (target.instant
      ? call("query", { query, time: to })
      : call("query_range", { query, start: down(from), end: down(to), step }));
    if (target.format === "table") {
      const tables = request.targets.filter((each) => each.format === "table");
      return result.length ? [tableFrame(result, target.refId, tables[1] ? `Value #${target.refId}` : "Value")] : [];
    }
    const legend = filled(target.legendFormat ?? "", request);
    return result.map((series) => seriesFrame(series, target.refId, legend, !target.instant && step));
  }

  async query(request) {
    return { data: (await Promise.all(request.targets.map((target) => this.frames(target, request)))).flat() };
  }

  async metricFindQuery(asked, request) {
    const [start, end] = [Math.floor(request.range.from / 1000), Math.ceil(request.range.to / 1000)];
    const text = filled(asked, request);
    const [, selector, label] = text.match(/^label_values\((.+), *(\w+)\)$/) ?? [];
    if (selector) {
      const series = await call("series", { "match[]": selector, start, end });
      return [...new Set(series.map((labels) => labels[label]).filter(Boolean))].map((text) => ({ text }));
    }
    const { result } = await call("query", { query: text.match(/^query_result\((.+)\)$/)[1], time: end });
    return result.map(({ metric, value }) => ({ text: `${written(metric)} ${value[1]} ${1000 * value[0]}` }));
  }
}

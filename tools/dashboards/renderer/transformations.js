// Grafana's libraries have most transformations. These two are only in its server, so they follow its manual.
import { getFieldMatcher, standardTransformers, standardTransformersRegistry } from "@grafana/data";
import { map } from "rxjs";

function partitionByValues([frame], { fields: names, keepFields, naming }) {
  if (keepFields || !naming?.asLabels) throw new Error("the renderer partitions only into labels");
  const keys = frame.fields.filter(({ name }) => names.includes(name));
  const parts = new Map();
  for (let row = 0; row < frame.length; row += 1) {
    const labels = JSON.stringify(Object.fromEntries(keys.map(({ name, values }) => [name, values[row]])));
    parts.set(labels, [...(parts.get(labels) ?? []), row]);
  }
  return [...parts].map(([labels, rows]) => ({
    refId: frame.refId,
    length: rows.length,
    fields: frame.fields
      .filter((field) => !keys.includes(field))
      .map(({ name, type, config, values }) => ({
        name,
        type,
        config,
        labels: JSON.parse(labels),
        values: rows.map((row) => values[row]),
      })),
  }));
}

function configFromData(frames, { configRefId, applyTo, mappings }) {
  const source = frames.find(({ refId }) => refId === configRefId);
  if (!source) return frames;
  const column = (use) => {
    const { fieldName } = mappings.find(({ handlerKey }) => handlerKey === use);
    return source.fields.find(({ name }) => name === fieldName).values;
  };
  const colours = column("mappings.color");
  const options = Object.fromEntries(column("mappings.value").map((value, index) => [value, { color: colours[index], index }]));
  const applies = getFieldMatcher(applyTo);
  const mapped = (field) => ({ ...field, config: { ...field.config, mappings: [{ type: "value", options }] } });
  return frames
    .filter((frame) => frame !== source)
    .map((frame) => ({ ...frame, fields: frame.fields.map((field) => (applies(field, frame, frames) ? mapped(field) : field)) }));
}

const ours = Object.entries({ partitionByValues, configFromData }).map(([id, apply]) => ({
  id,
  name: id,
  operator: (options) => map((frames) => (frames.length ? apply(frames, options) : frames)),
}));

standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(standardTransformers)), ...ours].map((transformation) => ({
    id: transformation.id,
    name: transformation.id,
    transformation,
  })),
);

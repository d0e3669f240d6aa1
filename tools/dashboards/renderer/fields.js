// The field options that every panel has. Grafana's server registers them, and its libraries apply them.
import {
  FieldType,
  displayNameOverrideProcessor,
  identityOverrideProcessor,
  standardFieldConfigEditorRegistry,
} from "@grafana/data";

const isNotTime = (field) => field.type !== FieldType.time;
const isNumber = (field) => field.type === FieldType.number;

export function option(path, shouldApply = () => true, more = {}) {
  return { id: path, path, name: path, process: identityOverrideProcessor, shouldApply, editor: () => null, override: () => null, ...more };
}

const steps = [{ value: -Infinity, color: "green" }, { value: 80, color: "red" }];

standardFieldConfigEditorRegistry.setInit(() => [
  option("displayName", isNotTime, { process: displayNameOverrideProcessor, settings: { expandTemplateVars: true } }),
  option("unit"),
  option("min", isNumber),
  option("max", isNumber),
  option("decimals", isNumber),
  option("noValue"),
  option("links"),
  option("color"),
  option("mappings", isNotTime, { defaultValue: [] }),
  option("thresholds", undefined, { defaultValue: { mode: "absolute", steps } }),
]);

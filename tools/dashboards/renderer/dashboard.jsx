// A dashboard's JSON as a scene.
import { dateMath, rangeUtil } from "@grafana/data";
import * as scenes from "@grafana/scenes";
import { LinkButton } from "@grafana/ui";

const { sceneGraph } = scenes;

// A panel's relative time holds only while the dashboard's is relative. Its time shift always does.
class PanelTime extends scenes.SceneTimeRangeTransformerBase {
  static Component = () => null;

  _variableDependency = new scenes.VariableDependencyConfig(this, {
    statePaths: ["timeFrom", "timeShift"],
    onReferencedVariableValueChanged: () => this.ancestorTimeRangeChanged(this.getAncestorTimeRange().state),
  });

  ancestorTimeRangeChanged({ from, to, value }) {
    const [span, shift] = [this.state.timeFrom, this.state.timeShift].map((text) => sceneGraph.interpolate(this, text));
    const isValid = (text) => /^\d+s$/.test(text);
    if (isValid(span) && rangeUtil.isRelativeTime(value.raw.from)) {
      value = { from: dateMath.parse(`now-${span}`), to: dateMath.parse("now"), raw: { from: `now-${span}`, to: "now" } };
    }
    if (isValid(shift)) {
      const [start, end] = [value.from, value.to].map((time) => dateMath.parseDateMath(`-${shift}`, time.clone()));
      value = { from: start, to: end, raw: { from: start, to: end } };
    }
    this.setState({ from, to, value });
  }
}

function variable(model) {
  const { name, label, hide, skipUrlSync, query, datasource, regex, sort, refresh, allValue, includeAll } = model;
  const state = { name, label, hide, skipUrlSync, value: model.current?.value ?? "", text: model.current?.text ?? "" };
  if (model.type === "datasource") return new scenes.DataSourceVariable({ ...state, pluginId: query });
  const many = { isMulti: model.multi, includeAll, defaultToAll: includeAll, allValue };
  return new scenes.QueryVariable({ ...state, ...many, query, datasource, regex, sort, refresh });
}

function panel(model, more = {}) {
  const { title, description, options, fieldConfig, datasource, maxDataPoints, timeFrom, timeShift } = structuredClone(model);
  const queries = new scenes.SceneQueryRunner({ datasource, queries: model.targets, maxDataPoints, maxDataPointsFromWidth: true });
  const value = rangeUtil.convertRawToRange({ from: "now-6h", to: "now" });
  return new scenes.VizPanel({
    ...{ title, description, options, fieldConfig, pluginId: model.type, ...more },
    $data: new scenes.SceneDataTransformer({ $data: queries, transformations: model.transformations ?? [] }),
    $timeRange: timeFrom && new PanelTime({ timeFrom, timeShift, value }),
  });
}

function repeated(model) {
  const body = new scenes.SceneCSSGridLayout({
    children: [],
    templateColumns: `repeat(${model.maxPerRow}, 1fr)`,
    autoRows: `${38 * model.gridPos.h - 8}px`,
  });
  const getLayoutChild = ({ value, label }) => {
    const variables = [new scenes.LocalValueVariable({ name: model.repeat, value, text: label })];
    return new scenes.SceneCSSGridItem({ body: panel(model, { $variables: new scenes.SceneVariableSet({ variables }) }) });
  };
  return new scenes.SceneByVariableRepeater({ variableName: model.repeat, body, getLayoutChild });
}

function cell(model) {
  const { x, y, w, h } = model.gridPos;
  const place = { gridColumn: `${x + 1} / span ${w}`, gridRow: `${y + 1} / span ${h}` };
  return new scenes.SceneCSSGridItem({ ...place, body: model.repeat ? repeated(model) : panel(model) });
}

// A link of the type `dashboards` leads to each of the others.
export function linksOf(scene, model, all) {
  return model.links.flatMap((link) => {
    const others = all.filter(({ uid }) => uid !== model.uid).map(({ uid, title }) => ({ title, url: `/d/${uid}?` }));
    const carried = [link.includeVars && "${__all_variables}", link.keepTime && "${__url_time_range}"].filter(Boolean);
    return (link.type === "link" ? [link] : others).map(({ title, url }) => ({
      title,
      url: sceneGraph.interpolate(scene, [url, ...carried].join("&")),
    }));
  });
}

export function sceneOf(model, all) {
  const layers = (model.annotations?.list ?? []).map(
    (query) => new scenes.dataLayers.AnnotationsDataLayer({ name: query.name, query, isEnabled: query.enable }),
  );
  const buttons = () =>
    linksOf(scene, model, all).map(({ title }) => (
      <LinkButton key={title} variant="secondary" icon="apps">{title}</LinkButton>
    ));
  const scene = new scenes.EmbeddedScene({
    $timeRange: new scenes.SceneTimeRange({ ...model.time, timeZone: "utc" }),
    $variables: new scenes.SceneVariableSet({ variables: model.templating.list.map(variable) }),
    $data: new scenes.SceneDataLayerSet({ layers }),
    controls: [
      new scenes.VariableValueSelectors({}),
      new scenes.SceneDataLayerControls(),
      new scenes.SceneReactObject({ component: buttons }),
      new scenes.SceneControlsSpacer(),
      new scenes.SceneTimePicker({ isOnCanvas: true }),
    ],
    body: new scenes.SceneCSSGridLayout({
      templateColumns: "repeat(24, minmax(0, 1fr))",
      autoRows: "minmax(30px, auto)",
      children: model.panels.map(cell),
    }),
  });
  return scene;
}

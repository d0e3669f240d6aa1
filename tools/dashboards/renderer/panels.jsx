// Each kind of panel, as a thin wrapper around the component that Grafana's libraries have for it.
import { FieldType, PanelPlugin, getDisplayValueAlignmentFactors, getFieldDisplayValues } from "@grafana/data";
import { sceneUtils } from "@grafana/scenes";
import { BarGauge, BigValue, Table, TimeSeries, VizRepeater, useTheme2 } from "@grafana/ui";
import { useLayoutEffect } from "react";
import { option } from "./fields.js";
import { HeatMap, StateTimeline, marksOf } from "./stand_ins.jsx";

function Reduced({ draw, ...props }) {
  const { data, options, fieldConfig, replaceVariables, width, height, renderCounter } = props;
  const theme = useTheme2();
  const { reduceOptions } = options;
  const values = () => getFieldDisplayValues({ data: data.series, reduceOptions, fieldConfig, replaceVariables, theme });
  return (
    <VizRepeater
      {...{ width, height, renderCounter }}
      source={data}
      getValues={values}
      getAlignmentFactors={getDisplayValueAlignmentFactors}
      orientation={options.orientation ?? "auto"}
      autoGrid={draw === statValue}
      itemSpacing={draw === statValue ? 3 : 10}
      minVizHeight={options.minVizHeight}
      maxVizHeight={options.maxVizHeight}
      renderValue={(each) => draw({ ...each, options, theme })}
    />
  );
}

function statValue({ value, width, height, count, alignmentFactors, options, theme }) {
  const { colorMode, graphMode, justifyMode, textMode, text } = options;
  const shown = { width, height, count, alignmentFactors, colorMode, graphMode, justifyMode, textMode, text, theme };
  return <BigValue {...shown} value={value.display} disableWideLayout={!options.wideLayout} />;
}

function barValue({ value, width, height, count, orientation, alignmentFactors, options, theme }) {
  const { displayMode, showUnfilled, namePlacement, text } = options;
  const shown = { width, height, orientation, alignmentFactors, displayMode, showUnfilled, namePlacement, text, theme };
  const display = value.view?.getFieldDisplayProcessor(value.colIndex);
  const named = count > 1 ? value.display : { ...value.display, title: undefined };
  return <BarGauge {...shown} value={named} field={value.field} display={display} valueDisplayMode={options.valueMode} />;
}

function Annotations({ config, data }) {
  const theme = useTheme2();
  useLayoutEffect(() => {
    config.addHook("draw", (plot) => {
      const { ctx, bbox } = plot;
      ctx.save();
      ctx.beginPath();
      ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
      ctx.clip();
      for (const { time, timeEnd, color } of marksOf(data)) {
        const [left, right] = [time, timeEnd].map((at) => plot.valToPos(at, "x", true));
        ctx.strokeStyle = theme.visualization.getColorByName(color);
        ctx.setLineDash([5, 5]);
        ctx.strokeRect(left, bbox.top - 2, right - left, bbox.height + 4);
      }
      ctx.restore();
    });
  }, [config, data, theme]);
  return null;
}

function Graph({ data, timeRange, timeZone, options, width, height }) {
  const isDrawn = ({ type }) => type === FieldType.time || type === FieldType.number;
  const frames = data.series.map((frame) => ({ ...frame, fields: frame.fields.filter(isDrawn) }));
  const key = JSON.stringify([marksOf(data).length, data.request?.requestId]);
  return (
    <TimeSeries key={key} {...{ frames, timeRange, timeZone, options, width, height }} legend={options.legend}>
      {(config) => <Annotations config={config} data={data} />}
    </TimeSeries>
  );
}

function Listing({ data, options, fieldConfig, width, height }) {
  const { showHeader, cellHeight } = options;
  return <Table data={data.series[0]} {...{ width, height, cellHeight, fieldConfig }} noHeader={!showHeader} />;
}

const orNothing = (Panel) => (props) =>
  props.data.series.some((frame) => frame.length) ? (
    <Panel {...props} />
  ) : (
    <div style={{ display: "grid", placeItems: "center", height: "100%", fontSize: 18, opacity: 0.65 }}>
      {props.fieldConfig.defaults.noValue ?? "No data"}
    </div>
  );

const LINES = { drawStyle: "line", lineWidth: 1, fillOpacity: 0, showPoints: "auto", pointSize: 5, spanNulls: false };
const CELLS = { width: undefined, minWidth: 150, align: "auto", cellOptions: { type: "auto" }, hidden: false };

// Each panel's component, its own field options with their defaults, and its default colours.
const PANELS = {
  stat: [(props) => <Reduced {...props} draw={statValue} />, {}, "thresholds"],
  bargauge: [(props) => <Reduced {...props} draw={barValue} />, {}, "thresholds"],
  table: [orNothing(Listing), CELLS, "thresholds"],
  timeseries: [orNothing(Graph), LINES, "palette-classic"],
  "state-timeline": [orNothing(StateTimeline), {}, "thresholds"],
  heatmap: [orNothing(HeatMap), {}, "thresholds"],
};

for (const [pluginId, [component, custom, mode]] of Object.entries(PANELS)) {
  const plugin = new PanelPlugin(component).setDataSupport({ annotations: true }).useFieldConfig({
    standardOptions: { color: { defaultValue: { mode }, settings: { byValueSupport: true, bySeriesSupport: true } } },
    useCustomConfig: (builder) => {
      for (const [path, defaultValue] of Object.entries(custom)) builder.addCustomEditor(option(path, undefined, { defaultValue }));
    },
  });
  sceneUtils.registerRuntimePanelPlugin({ pluginId, plugin });
}

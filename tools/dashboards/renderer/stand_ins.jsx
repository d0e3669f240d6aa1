// The state timeline and the heat map are only in Grafana's server. These draw the same data plainly.
import { FieldType, dateTimeFormat, formattedValueToString, getFieldDisplayName, getValueFormat } from "@grafana/data";
import { VizLayout, measureText, useTheme2 } from "@grafana/ui";

const AXIS = 22;
const TICKS = [1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 12 * 3600, 86400].map((seconds) => 1000 * seconds);

export function marksOf({ annotations = [] }) {
  return annotations.flatMap((frame) =>
    Array.from({ length: frame.length }, (_, row) => Object.fromEntries(frame.fields.map(({ name, values }) => [name, values[row]]))),
  );
}

function Plot({ width, height, left, timeRange, timeZone, data, children }) {
  const theme = useTheme2();
  const [from, to] = [+timeRange.from, +timeRange.to];
  const x = (time) => left + ((width - left) * (Math.min(Math.max(time, from), to) - from)) / (to - from);
  const step = TICKS.find((each) => (to - from) / each < width / 110) ?? TICKS.at(-1);
  const ticks = [];
  for (let time = Math.ceil(from / step) * step; x(time) < width - 30; time += step) ticks.push(time);
  const format = step < 60000 ? "HH:mm:ss" : "HH:mm";
  return (
    <svg width={width} height={height} fontSize={12} fill={theme.colors.text.primary}>
      {children(x, height - AXIS)}
      {ticks.map((time) => (
        <text key={time} x={x(time)} y={height - 5} textAnchor="middle">
          {dateTimeFormat(time, { format, timeZone })}
        </text>
      ))}
      {marksOf(data)
        .filter(({ time }) => from <= time && time <= to)
        .map(({ time, color }, index) => (
          <path key={index} d={`M${x(time)} 0V${height - AXIS}`} stroke={theme.visualization.getColorByName(color)} strokeDasharray="5 5" />
        ))}
    </svg>
  );
}

// Each frame has the times at which its states start and end, and then the states.
export function StateTimeline(props) {
  const { data, options, width, height } = props;
  const rows = data.series.slice(0, options.perPage).map((frame) => {
    const [starts, ends] = frame.fields.filter(({ type }) => type === FieldType.time);
    const states = frame.fields.find(({ type }) => type !== FieldType.time);
    const bars = states.values.map((state, at) => ({ ...states.display(state), start: starts.values[at], end: ends.values[at] }));
    return { name: getFieldDisplayName(states, frame, data.series), bars };
  });
  const left = 12 + Math.max(...rows.map(({ name }) => measureText(name, 12).width));
  const pages = Math.ceil(data.series.length / options.perPage);
  const legend = pages > 1 && (
    <VizLayout.Legend placement="bottom">
      <div style={{ textAlign: "center" }}>Page 1 of {pages}</div>
    </VizLayout.Legend>
  );
  const draw = (x, room) =>
    rows.map(({ name, bars }, place) => {
      const each = room / rows.length;
      const middle = each * (place + 0.5);
      return (
        <g key={name}>
          <text x={left - 8} y={middle + 4} textAnchor="end">{name}</text>
          {bars.map(({ start, end, color, text }) => (
            <g key={start}>
              <rect x={x(start)} width={x(end) - x(start)} y={middle - (each * options.rowHeight) / 2} height={each * options.rowHeight} fill={color} />
              {measureText(text, 12).width < x(end) - x(start) && (
                <text x={(x(start) + x(end)) / 2} y={middle + 4} textAnchor="middle" fill="black">{text}</text>
              )}
            </g>
          ))}
        </g>
      );
    });
  return (
    <VizLayout width={width} height={height} legend={legend}>
      {(width, height) => <Plot {...props} {...{ width, height, left }}>{draw}</Plot>}
    </VizLayout>
  );
}

// How many series are in each band of values, at each time.
export function HeatMap(props) {
  const { data, options } = props;
  const bands = Number(options.calculation.yBuckets.value);
  const top = data.series.reduce((most, { fields }) => Math.max(most, ...fields[1].values), 1e-9);
  const counts = new Map();
  for (const { fields: [times, numbers] } of data.series) {
    numbers.values.forEach((value, at) => {
      const key = `${times.values[at]} ${Math.min(Math.floor((bands * value) / top), bands - 1)}`;
      counts.set(key, (counts.get(key) ?? 0) + 1);
    });
  }
  const step = data.series[0].fields[0].config.interval;
  const most = Math.max(...counts.values());
  const shade = (count) => `hsl(210 80% ${35 + (55 * count) / most}%)`;
  const written = (count) => formattedValueToString(getValueFormat(options.cellValues.unit)(count));
  const legend = (
    <VizLayout.Legend placement="bottom">
      <div style={{ display: "flex", gap: 8, alignItems: "center", fontSize: 12, marginLeft: 80 }}>
        1<div style={{ width: 200, height: 8, background: `linear-gradient(90deg, ${shade(1)}, ${shade(most)})` }} />
        {written(most)}
      </div>
    </VizLayout.Legend>
  );
  const draw = (x, room) => (
    <>
      {[...counts].map(([key, count]) => {
        const [time, band] = key.split(" ").map(Number);
        const place = { x: x(time - step), width: Math.max(x(time) - x(time - step) - 1, 0), height: room / bands - 1 };
        return <rect key={key} {...place} y={room * (1 - (band + 1) / bands)} fill={shade(count)} />;
      })}
      {[0, 0.25, 0.5, 0.75, 1].map((share) => (
        <text key={share} x={72} y={Math.max(room * (1 - share), 11)} textAnchor="end">
          {formattedValueToString(getValueFormat(options.yAxis.unit)(share * top))}
        </text>
      ))}
    </>
  );
  return (
    <VizLayout width={props.width} height={props.height} legend={legend}>
      {(width, height) => <Plot {...props} {...{ width, height }} left={80}>{draw}</Plot>}
    </VizLayout>
  );
}

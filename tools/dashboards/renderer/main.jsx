// window.show(address) draws the dashboard that Grafana would open there, and answers with what it shows.
import "./setup.js";
import { ThemeContext } from "@grafana/data";
import { config } from "@grafana/runtime";
import { sceneUtils } from "@grafana/scenes";
import { GlobalStyles, PortalContainer } from "@grafana/ui";
import { createRoot } from "react-dom/client";
import { linksOf, sceneOf } from "./dashboard.jsx";
import "./panels.jsx";
import { calls } from "./prometheus.js";
import { dataOf, panelsOf, read } from "./reading.js";
import "./transformations.js";
import "uplot/dist/uPlot.min.css";

const PATIENCE_MS = 90000;
const root = createRoot(document.getElementById("root"));
const pause = () => new Promise((resume) => setTimeout(resume, 40));
let shown;

function unsettled(scene) {
  const set = scene.state.$variables;
  return [
    ...(calls.pending || !scene.isActive ? ["a query"] : []),
    ...set.state.variables.filter((each) => !each.state.error && set.isVariableLoadingOrWaitingToUpdate(each)).map((each) => each.state.name),
    ...panelsOf(scene).filter((panel) => !/Done|Error/.test(dataOf(panel).state) || !dataOf(panel).request).map((panel) => panel.state.title),
  ];
}

async function settled() {
  const { scene, model } = shown;
  const deadline = performance.now() + PATIENCE_MS;
  for (let quiet = 0; quiet < 4; quiet = unsettled(scene).length ? 0 : quiet + 1) {
    if (performance.now() > deadline) throw new Error(`still waiting for ${unsettled(scene)}`);
    await pause();
  }
  return JSON.stringify(read(scene, linksOf(scene, model, window.dashboards)));
}

window.show = (address) => {
  const { pathname, searchParams } = new URL(address, location.href);
  const model = window.dashboards.find(({ uid }) => pathname === `/d/${uid}`);
  const scene = sceneOf(structuredClone(model), window.dashboards);
  sceneUtils.syncStateFromSearchParams(scene, searchParams);
  shown = { scene, model };
  root.render(
    <ThemeContext.Provider value={config.theme2}>
      <GlobalStyles />
      <main key={scene.state.key} style={{ padding: 16, background: config.theme2.colors.background.canvas }}>
        <h4>{model.title}</h4>
        <scene.Component model={scene} />
      </main>
      <PortalContainer />
    </ThemeContext.Provider>,
  );
  return settled();
};

// As the refresh button does. It is then that a variable's value from the address is checked.
window.refresh = () => {
  shown.scene.state.$timeRange.onRefresh();
  return settled();
};

window.turnOn = (annotation) => {
  const layer = shown.scene.state.$data.state.layers.find(({ state }) => state.name === annotation);
  layer.setState({ isEnabled: true, query: { ...layer.state.query, enable: true } });
  layer.runLayer();
  return settled();
};

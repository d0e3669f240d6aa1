// The services that Grafana's server gives its libraries.
import { EventBusSrv, LoadingState } from "@grafana/data";
import * as runtime from "@grafana/runtime";
import { catchError, from, map, of } from "rxjs";
import { Prometheus } from "./prometheus.js";

const source = new Prometheus(window.scrapeInterval);

runtime.setAppEvents(new EventBusSrv());
runtime.setPluginImportUtils({ getPanelPluginFromCache: () => undefined });
runtime.setDataSourceSrv({ get: async () => source, getList: () => [source], getInstanceSettings: () => source });
runtime.setRunRequest((datasource, request) => {
  const answer = { request, timeRange: request.range };
  return from(datasource.query(request)).pipe(
    map(({ data }) => ({ ...answer, state: LoadingState.Done, series: data })),
    catchError(({ message }) => of({ ...answer, state: LoadingState.Error, series: [], errors: [{ message }] })),
  );
});

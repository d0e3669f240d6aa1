// node bundle.mjs, in a copy of this directory with its packages, writes renderer.js and renderer.css.
import { createRequire } from "node:module";
import path from "node:path";
import { build } from "esbuild";

const require = createRequire(import.meta.url);
const grafana = path.resolve("node_modules/@grafana");

const mended = {
  name: "mended",
  setup({ onResolve }) {
    // The ES module of @grafana/ui lacks exports, and each of these must be loaded only once.
    onResolve({ filter: /^@grafana\/(ui|data|runtime|i18n|schema|e2e-selectors)$/ }, (asked) => ({
      path: require.resolve(asked.path),
    }));
    onResolve({ filter: /ReactMonacoEditor/ }, () => ({ external: true })); // A code editor, which nothing opens.
    onResolve({ filter: /^@grafana\/schema\/dist\/esm\/.*\.gen$/ }, (asked) => ({
      path: path.join(grafana, "..", `${asked.path}.js`),
    }));
  },
};

await build({
  entryPoints: { renderer: "main.jsx" },
  outdir: ".",
  bundle: true,
  minify: true,
  jsx: "automatic",
  define: { "process.env.NODE_ENV": '"production"', global: "window" },
  banner: { js: "window.process = { env: {} };" },
  loader: { ".png": "dataurl", ".svg": "dataurl" },
  plugins: [mended],
  logLevel: "error",
});

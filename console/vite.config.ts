import { defineConfig } from "vite";

const server = process.env.CREWMIND_URL ?? "http://127.0.0.1:8765";

export default defineConfig({
  base: "./", // The server knows its base path, and the build does not.
  build: {
    outDir: "../server/crewmind/app/console/static",
    emptyOutDir: true,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 5000, // GraphiQL's editor, which only its own page loads.
    license: { fileName: "assets/licenses.md" },
    rolldownOptions: { input: ["index.html", "graphiql.html"], checks: { moduleLevelDirective: false } },
  },
  worker: { format: "es" },
  server: { proxy: { "/graphql": { target: server, ws: true }, "/attachments": server } },
});

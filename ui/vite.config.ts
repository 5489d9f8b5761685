import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [svelte()],
  build: {
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    // The page is read from the binary, not over a network.
    chunkSizeWarningLimit: 2000,
    // The packages that end up in the page, for packaging/notices.py.
    license: { fileName: "licenses.json" },
    // The page is one script, so nothing is preloaded.
    modulePreload: false,
  },
});

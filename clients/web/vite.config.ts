import { fileURLToPath } from 'node:url';
import tailwindcss from '@tailwindcss/vite';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';
import { precompress } from './scripts/precompress.ts';

export default defineConfig({
  plugins: [react(), tailwindcss(), precompress()],
  resolve: { alias: { '@': fileURLToPath(new URL('src', import.meta.url)) } },
  build: {
    // The content security policy allows no `data:` fonts.
    assetsInlineLimit: 0,
    // The editor is one large chunk, which loads only when a document opens.
    chunkSizeWarningLimit: 800,
    reportCompressedSize: false,
  },
  server: {
    // The server compares Origin with Host, so both must reach it as the browser sent them.
    proxy: { '/v1': { target: 'http://127.0.0.1:7480', ws: true, changeOrigin: false } },
  },
});

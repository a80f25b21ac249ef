import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import tailwind from '@tailwindcss/vite';
import react from '@vitejs/plugin-react';
import { defineConfig, type Plugin } from 'vite';

/** Puts a compressed copy beside each text asset, so that the server never has to make one. */
const precompress: Plugin = {
  name: 'precompress',
  async writeBundle({ dir = '' }, bundle) {
    for (const name of Object.keys(bundle).filter((file) => /\.(js|css)$/.test(file))) {
      const content = await this.fs.readFile(`${dir}/${name}`);
      await this.fs.writeFile(`${dir}/${name}.gz`, await promisify(gzip)(content, { level: 9 }));
    }
  },
};

export default defineConfig({
  plugins: [react(), tailwind(), precompress],
  // The server replaces it in each page that it serves.
  html: { cspNonce: '__NONCE__' },
  build: {
    outDir: '../dist/web',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // PDF.js is this large, and is loaded only for a preview.
    chunkSizeWarningLimit: 1800,
    target: ['chrome123', 'firefox128', 'safari18'],
    license: { fileName: 'THIRD-PARTY-LICENSES.md' },
  },
});

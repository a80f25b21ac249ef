import { execFileSync } from 'node:child_process';
import { createServer } from 'node:http';
import { scratch } from './scratch.ts';
import { listen } from './tunnel.ts';

/** An npm registry on loopback with one package, `tiny`, which exports "tiny works". Resolves to its port. */
export function npmRegistry() {
  const source = scratch({
    'package/package.json': '{ "name": "tiny", "version": "1.0.0" }',
    'package/index.js': 'module.exports = "tiny works";',
  });
  const tarball = execFileSync('tar', ['cz', 'package'], { cwd: source });

  return listen(
    createServer(({ url, headers }, response) => {
      if (url === '/tiny/-/tiny-1.0.0.tgz') return response.end(tarball);
      if (url !== '/tiny') return response.writeHead(404).end('{"error":"Not found"}');

      const dist = { tarball: `http://${headers.host}/tiny/-/tiny-1.0.0.tgz` };
      const versions = { '1.0.0': { name: 'tiny', version: '1.0.0', dist } };
      response.setHeader('content-type', 'application/json');
      return response.end(JSON.stringify({ name: 'tiny', 'dist-tags': { latest: '1.0.0' }, versions }));
    }),
  );
}

import { constants, statSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { getMimeType } from 'hono/utils/mime';
import { confinedPath, openConfined } from '../../base/confined-path.ts';
import { type Project, pathOf } from './folder.ts';
import { type Site, sayPlainly } from './gateway.ts';

type Found = { file: FileHandle; path: string } | { location: string };

/** Serves a project's files, other than links and what begins with a dot, such as `.git` and `.env`. */
export function staticSite(project: Project): Site {
  return {
    async serve({ method, url = '/' }, response) {
      if (method !== 'GET' && method !== 'HEAD') {
        return sayPlainly(response, 405, 'This project is only files.');
      }

      const found = await find(project, url).catch(() => undefined);
      if (!found) {
        return sayPlainly(response, 404, 'The project has no such file. A folder needs an index.html.');
      }
      if ('location' in found) return response.writeHead(302, found).end();

      response.writeHead(200, {
        'content-type': getMimeType(found.path.toLowerCase()) ?? 'text/plain; charset=utf-8',
        'x-content-type-options': 'nosniff',
        'cache-control': 'no-store',
      });
      await pipeline(found.file.createReadStream(), response);
    },
  };
}

async function find(project: Project, url: string): Promise<Found | undefined> {
  const { workspace } = project.agent;
  const [pathname = '/'] = url.split('?');
  const segments = decodeURIComponent(pathname).split(/[/\\]/).filter(Boolean);
  if (segments.some((segment) => segment.startsWith('.'))) return undefined;

  const isFolder = statSync(confinedPath(workspace, pathOf(project, ...segments))).isDirectory();
  // Its page's relative links need the slash.
  if (isFolder && !pathname.endsWith('/')) {
    return { location: `/${segments.map(encodeURIComponent).join('/')}/` };
  }

  const path = pathOf(project, ...segments, isFolder ? 'index.html' : '');
  return { path, file: await openConfined(workspace, path, constants.O_RDONLY) };
}

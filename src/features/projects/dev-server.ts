import { dirname } from 'node:path';
import * as z from 'zod';
import { confinedPath, readConfined } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { Fault, messageOf } from '../../base/errors.ts';
import { allowedEnvironment, type Environment } from '../../process/environment.ts';
import type { Confinement } from '../../process/sandbox.ts';
import type { ServerPlace } from '../../process/server-process/options.ts';
import { ServerProcess } from '../../process/server-process/server-process.ts';
import type { Supervisor } from '../../process/supervisor.ts';
import { hasFile, type Project, pathOf } from './folder.ts';

export const DEV_COMMAND = 'npm run dev';

const MAX_MANIFEST_BYTES = 2 ** 20;
const Manifest = z.object({ scripts: z.object({ dev: z.string().optional() }).optional() });

export interface DevScript {
  script: string;
  /** That of the attempt which starts it. */
  confinement: Confinement | null;
}

export async function devScriptOf(project: Project): Promise<string | undefined> {
  const path = pathOf(project, 'package.json');
  if (!hasFile(project, 'package.json')) return undefined;

  try {
    const text = decodeText(await readConfined(project.agent.workspace, path, MAX_MANIFEST_BYTES));
    return Manifest.parse(JSON.parse(text)).scripts?.dev || undefined;
  } catch (error) {
    throw new Fault(
      'invalid',
      'invalid_manifest',
      `${path} cannot be read (${messageOf(error)}). Mend it, or use the mode "static".`,
    );
  }
}

export function noDevScript(project: Project): Fault {
  const message = `${pathOf(project)}/package.json has no "dev" script. Add one, or use the mode "static".`;
  return new Fault('invalid', 'no_dev_script', message);
}

export function devServer(
  project: Project,
  { script, confinement }: DevScript,
  { supervisor, env, onCrash }: { supervisor: Supervisor; env: Environment; onCrash(error: Error): void },
): ServerProcess {
  const { agent, name } = project;
  const { workspace, definition } = agent;

  return new ServerProcess(
    {
      name: `The dev script of ${name}, which must listen on $HOST and $PORT,`,
      dir: confinedPath(workspace, pathOf(project)),
      env: {
        ...allowedEnvironment(env, definition.variables),
        GIT_CEILING_DIRECTORIES: dirname(workspace),
        BROWSER: 'none',
        npm_config_update_notifier: 'false',
      },
      launch: (place) => ({
        command: 'npm',
        args: ['run', 'dev', '--', ...flagsOf(script, place)],
        env: { HOST: place.host, PORT: String(place.port) },
      }),
      // An error page is worth seeing too.
      healthPath: '/',
      isHealthy: () => true,
      onCrash,
    },
    // It outlasts the attempt, so it gets nothing that was lent to that.
    { supervisor, confinement: confinement && { ...confinement, writable: [workspace], readable: [] } },
  );
}

/** For the common tools that ignore `HOST` or `PORT`. npm adds them to the script's last command. */
function flagsOf(script: string, { host, port }: ServerPlace): string[] {
  const last = script.split(/&&|;/).at(-1) ?? '';
  if (/^\s*(npx )?(vite|astro|ng)(\s|$)/.test(last)) return ['--host', host, '--port', String(port)];
  return /^\s*(npx )?next\s/.test(last) ? ['--hostname', host, '--port', String(port)] : [];
}

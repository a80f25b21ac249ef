import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../process/environment.ts';
import { type BookProgram, bookProgram } from '../book-program.ts';
import type { Host, Target } from '../contract.ts';
import { type SignIn, variables } from '../sign-in.ts';
import { HarnessError } from '../warm-session.ts';
import type { Profile } from './profile.ts';

const XDG_FOLDERS = { '.config/': 'XDG_CONFIG_HOME', '.local/share/': 'XDG_DATA_HOME' };

export function locate(host: Host, { title, product }: Profile, { args, dir }: Target): BookProgram {
  const program = bookProgram(product ? [product.program] : args, dir, host.environment());
  if (program) return program;

  throw new HarnessError(
    'not-installed',
    product
      ? `${title} is not on the PATH. Install it with "npm install -g ${product.npmPackage}".`
      : `${title} is neither on the PATH nor an executable file in ${dir}. Install it, or correct the HARNESS line.`,
  );
}

/** A login goes before a key, except that none enters the sandbox. */
export function signInOf(host: Host, { title, product }: Profile, isConfined: boolean): SignIn {
  const wantsKey = isConfined || host.sandboxMode === 'on';
  // Nothing tells how an unknown agent signs in. In the sandbox it must be by a key that the book's ENV names.
  if (!product) return { confinable: wantsKey, billing: 'unknown', env: {} };

  const env = host.environment();
  const passed = (names?: RegExp): Environment => (names ? variables(env, names) : {});
  const { logins, settings, keys, withKey, own, prefersKey, isSubscription, remedy } = product.signIn;

  const found = (paths: string[] = []): string[] =>
    isConfined ? [] : paths.map((path) => inHome(path, env)).filter((file) => existsSync(file));
  const settingsFiles = found(settings?.paths);
  const hasLogin = found(logins).length > 0 || settingsFiles.some((file) => settings?.holdKey(textOf(file)));
  const hasKey = Object.keys(passed(keys)).length > 0;

  if (hasKey && (wantsKey || prefersKey || !hasLogin)) {
    const billing = isSubscription?.(passed(keys)) ? 'subscription' : (prefersKey?.billing ?? 'tokens');
    const keyed = { ...passed(own), ...passed(keys), ...passed(withKey) };
    const [endpoint] = Object.values(variables(keyed, /_BASE_URL$/));
    return { confinable: true, billing, env: keyed, endpoint };
  }
  if (hasLogin || settingsFiles.length > 0) {
    return {
      confinable: false,
      billing: isSubscription?.({}) ? 'subscription' : 'unknown',
      env: passed(own),
    };
  }
  throw new HarnessError('not-signed-in', `${title} is not signed in. ${remedy}`);
}

export function homeOf(env: Environment): string {
  return env.HOME ?? env.USERPROFILE ?? '/';
}

function inHome(path: string, env: Environment): string {
  for (const [folder, variable] of Object.entries(XDG_FOLDERS)) {
    const moved = env[variable];
    if (moved && path.startsWith(folder)) return join(moved, path.slice(folder.length));
  }
  return join(homeOf(env), path);
}

function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return ''; // What we cannot read, the harness cannot sign in with.
  }
}

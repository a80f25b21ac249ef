import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { packagePath } from '../../src/base/package.ts';
import { barePath } from '../../test/support/bare-path.ts';
import { Client } from './client.ts';

const FAREWELLS = /^(Stopping|Draining)\b.*\n/gm;

interface Target {
  atMost?: number;
  atLeast?: number;
}

export interface Started {
  child: ChildProcess;
  url: string;
  /** From the spawn to the line that says it listens. */
  startMs: number;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** What a suite is given: scratch folders, processes that are ended afterwards, and a way to report. */
export class Bench {
  readonly #cleanUps: (() => unknown)[] = [];

  /** `isQuick` asks for a small run, which shows only that the suite works. */
  constructor(readonly isQuick: boolean) {}

  report(what: string, value: number, unit: string, { atMost, atLeast }: Target = {}): void {
    const isMet = value <= (atMost ?? value) && value >= (atLeast ?? value);
    const bound =
      atMost === undefined ? atLeast !== undefined && `≥ ${figure(atLeast)}` : `≤ ${figure(atMost)}`;
    const verdict = bound ? `target ${bound}: ${isMet ? 'met' : 'MISSED'}` : '';
    console.log(`${what.padEnd(66)} ${figure(value).padStart(9)} ${unit.padEnd(8)} ${verdict}`.trimEnd());
  }

  defer(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  folder(files: Record<string, string> = {}): string {
    const dir = mkdtempSync(join(tmpdir(), 'retinue-bench-'));
    this.defer(() => rmSync(dir, { recursive: true, force: true }));

    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      writeFileSync(join(dir, name), text);
    }
    return dir;
  }

  /** A scratch HOME, and a PATH with no harness on it. */
  environment(extra: Record<string, string> = {}): Record<string, string> {
    const home = this.folder();
    return { HOME: home, PATH: barePath(home), ...extra };
  }

  /** Starts a Node program, and waits for it to print "listening on URL". */
  async launch(args: string[], env = this.environment()): Promise<Started> {
    const startedAt = performance.now();
    const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
    child.stderr.on('data', (text) => process.stderr.write(String(text).replace(FAREWELLS, '')));
    const stop = async (signal?: NodeJS.Signals): Promise<void> => {
      if (child.kill(signal)) await once(child, 'exit');
    };
    this.defer(stop);

    const url = await new Promise<string>((resolve, reject) => {
      child.once('exit', (code) => reject(new Error(`${args.join(' ')} exited with ${code}`)));
      child.stdout.on('data', function look(text: Buffer) {
        const found = text.toString().match(/listening on (http:\S+)/)?.[1];
        if (!found) return;
        child.stdout.off('data', look).resume();
        resolve(found);
      });
    });
    return { child, url, startMs: performance.now() - startedAt, stop };
  }

  /** The mock model, in a process of its own. Returns its base URL. */
  async model({ delayMs = 0 } = {}): Promise<string> {
    return `${(await this.launch([packagePath('bench/programs/model.mjs'), String(delayMs)])).url}/v1`;
  }

  /** The built Retinue with its default durability, on the `api` harness. */
  async retinue(
    dir: string,
    modelUrl: string,
    flags: string[] = [],
    env = this.environment(),
  ): Promise<Started & { client: Client }> {
    const command = [
      packagePath('dist/cli.js'),
      'start',
      '--dir',
      dir,
      '--port',
      '0',
      '--harness',
      'api',
      '--model',
      'mock',
    ];
    const started = await this.launch([...command, ...flags], { ...env, OPENAI_BASE_URL: modelUrl });
    const { key } = JSON.parse(readFileSync(join(dir, '.retinue/server.json'), 'utf8'));
    return { ...started, client: new Client(started.url, key) };
  }

  async cleanUp(): Promise<void> {
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) await cleanUp();
  }
}

function figure(value: number): string {
  return value.toLocaleString(
    'en-US',
    value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

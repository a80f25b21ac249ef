import { execFile } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { packagePath } from '../../src/base/package.ts';
import { Api } from '../support/api.ts';
import { runCli, spawnCli } from '../support/cli.ts';
import { freePort } from '../support/port.ts';
import { bareEnvironment } from '../support/scratch.ts';
import { patternOf, type Step, stepsOf } from './page.ts';

/** Someone who does what a page says, in a home folder of their own, and checks each output against the page's. */
export class Reader {
  readonly env = bareEnvironment();
  readonly dir = join(this.env.HOME, 'my-agents');
  /** Without a credential until the server has started. */
  readonly api = new Api('', '');
  /** What is done in place of a block that needs a person, the network or the system. It returns the output. */
  readonly standIns: Record<string, () => Promise<string> | string> = {
    'retinue start': () => this.#start(),
  };
  /** The reader's own values, for the page's examples. */
  readonly values: Record<string, string> = {};
  readonly #sections: Map<string, Step[]>;

  constructor(page: string) {
    this.#sections = stepsOf(page);
    this.install('retinue', packagePath('dist/cli.js'));
    writeFileSync(join(this.env.HOME, '.shell'), '');
  }

  /** The sections whose steps have not been followed. */
  get unread() {
    return [...this.#sections.keys()];
  }

  install(name: string, path: string) {
    symlinkSync(path, join(this.env.PATH, name));
  }

  add(path: string, text: string) {
    appendFileSync(join(this.dir, path), `\n${text}`);
  }

  /** What `retinue connect` leaves behind. */
  connect(variables: Record<string, string>) {
    for (const [name, value] of Object.entries(variables)) this.add('.env', `${name}=${value}\n`);
    return '';
  }

  /** Steps 1 to 4 of the guide, with which each recipe begins. */
  async setUp(variables: Record<string, string>) {
    mkdirSync(this.dir);
    await runCli(['init'], this);
    this.connect(variables);
    await this.#start();
    await this.run('cd ~/my-agents');
  }

  /** Returns the last output. */
  async follow(...headings: string[]) {
    let output = '';
    for (const heading of headings) {
      const steps = this.#sections.get(heading);
      if (!steps) throw new Error(`There are no steps under "${heading}".`);
      this.#sections.delete(heading);

      for (const step of steps) {
        if (step.type === 'write') await this.#write(step);
        else {
          output = await (this.standIns[step.script]?.() ?? this.run(step.script));
          if (step.shows) expect(output, step.script).toMatch(patternOf(step.shows));
        }
      }
    }
    return output;
  }

  /** As in one terminal: the folder and the variables carry over. It throws if a command fails. */
  async run(script: string) {
    const state = `{ export -p; echo "cd '$PWD'"; } > ~/.shell`;
    const whole = `exec 2>&1 </dev/null; set -ae; . ~/.shell\n${script}\n${state}`;
    const { stdout } = await promisify(execFile)('sh', ['-c', whole], {
      cwd: this.env.HOME,
      env: this.env,
    }).catch((error) => Promise.reject(new Error(`${script}\nfailed with:\n${error.stdout}`)));
    return stdout;
  }

  /** What waits for an admin on Home. */
  async inbox(): Promise<{ kind: string; title: string; text: string }[]> {
    return (await this.api.get('needs')).items;
  }

  async #write({ path, text, isAdded }: Extract<Step, { type: 'write' }>) {
    const own = Object.entries(this.values).reduce(
      (all, [example, value]) => all.replace(example, value),
      text,
    );
    if (isAdded) this.add(path, own);
    else writeFileSync(join(this.dir, path), own);

    // No person types faster than the server loads a book.
    const slug = /^agents\/(.+)\.book$/.exec(path)?.[1];
    if (!slug) return;
    const loaded = async () => {
      const { book } = await this.api.get(`agents/${slug}`);
      return (await this.api.get(`agents/${slug}/versions/${book.version}`)).source;
    };
    await expect.poll(loaded).toBe(readFileSync(join(this.dir, path), 'utf8'));
  }

  async #start() {
    const env = { ...this.env, RETINUE_PORT: String(await freePort()) };
    const { output } = spawnCli(['start'], { dir: this.dir, env });
    await expect.poll(() => output.stdout + output.stderr).toContain('Sign in');

    const { url, key } = JSON.parse(readFileSync(join(this.dir, '.retinue/server.json'), 'utf8'));
    Object.assign(this.api, { url, key });
    return output.stdout;
  }
}

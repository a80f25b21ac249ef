import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { StoredAgent } from '../../../src/core/agents/agents.ts';
import { changesOf } from '../../../src/core/agents/changes.ts';
import { loadLibrary } from '../../../src/core/agents/library.ts';
import { Moves } from '../../../src/core/agents/moves.ts';
import type { Newcomer } from '../../../src/core/agents/newcomers.ts';
import { scratch } from '../../support/scratch.ts';

/** `owner` is the truth, which the server never sees. */
interface File {
  owner: number;
  path: string;
  name: string;
  body: string;
  stamp: string;
}

// Few, so that they collide all the time.
const Step = fc.record({
  action: fc.constantFrom('create', 'rename', 'edit', 'save', 'move', 'swap', 'remove', 'restore', 'restart'),
  pick: fc.nat(11),
  name: fc.constantFrom('Alpha', 'Beta', 'Gamma'),
  path: fc.constantFrom(...['alpha', 'beta', 'gamma', 'old/alpha'].map((stem) => `agents/${stem}.book`)),
  /** The next step comes before the books are read again. */
  isHasty: fc.boolean(),
});
type Step = typeof Step extends fc.Arbitrary<infer Value> ? Value : never;

/** A folder of books, and what a server makes of it. With `hasTwins`, books differ in nothing but their names. */
class Project {
  files: File[] = [];
  bin: File[] = [];
  readonly #touched = new Set<File>();
  #serial = 0;

  readonly #agents = new Map<string, StoredAgent>();
  readonly #newcomers = new Map<string, Newcomer>();
  readonly #owners = new Map<string, number>();
  #moves = new Moves();

  constructor(
    private readonly projectDir: string,
    private readonly hasTwins: boolean,
  ) {}

  async take(step: Step) {
    const { action, pick, name, path } = step;
    const file = this.files[pick % this.files.length];
    const occupant = this.files.find((other) => other.path === path);
    const isAlone = ['create', 'restore', 'restart'].includes(action) || (!!file && !this.#hasAgent(file));
    if (isAlone || (file && this.#touched.has(file)) || (occupant && this.#touched.has(occupant)))
      await this.read();

    if (action === 'create' && !occupant) this.#create(path, name);
    else if (action === 'restore') this.#restore(pick);
    else if (action === 'restart') this.#moves = new Moves();
    else if (file) this.#change(file, occupant, step);

    if (isAlone || this.hasTwins || !step.isHasty) await this.read();
  }

  #create(path: string, name: string) {
    // An exact copy that outlives its original is that agent, moved.
    if (this.hasTwins && this.files.some((file) => file.name === name)) return;

    const owner = ++this.#serial;
    this.files.push({ owner, path, name, body: this.#newBody(), stamp: `${owner}` });
    this.#newcomers.set(path, { path, isAwaited: 1 });
  }

  #restore(pick: number) {
    const file = this.bin[pick % this.bin.length];
    if (!file || this.files.some(({ path }) => path === file.path)) return;

    // Of files that are the same in every way, it can only be the latest that is meant.
    const { path, name, body } = file;
    if (
      this.bin.findLast((other) => other.path === path && other.name === name && other.body === body) !== file
    )
      return;

    this.bin = this.bin.filter((other) => other !== file);
    this.files.push({ ...file, stamp: `${++this.#serial}` });
  }

  #change(file: File, occupant: File | undefined, { action, name, path }: Step) {
    this.#touched.add(file);
    if (action === 'rename') file.name = name;
    if (action === 'edit') file.body = this.#newBody();
    if (action === 'save') file.stamp = `${++this.#serial}`;
    if (action === 'remove') this.#remove(file);
    if (action !== 'move' && action !== 'swap') return;

    // This would leave the text at that path as it was, which is how an editor saves.
    if (occupant?.name === file.name && occupant.body === file.body) return;
    // So is moving a draft, which has no agent, over a book.
    if (occupant && action === 'move' && !this.#hasAgent(file)) return;
    if (occupant && action === 'move') this.#remove(occupant);
    if (occupant && action === 'swap') this.#touched.add(Object.assign(occupant, { path: file.path }));
    file.path = path;
  }

  #remove(file: File) {
    this.files = this.files.filter((other) => other !== file);
    if (this.#hasAgent(file)) this.bin.push(file);
  }

  #newBody = () => (this.hasTwins ? 'GOAL Help.' : `GOAL Do job ${++this.#serial}.`);
  #hasAgent = ({ owner }: File) => [...this.#owners.values()].includes(owner);

  async read() {
    this.#touched.clear();
    const drafts = new Map(this.files.map(({ path, name, body }) => [path, `${name}\n${body}\n`]));
    const stamps = new Map(this.files.map(({ path, stamp }) => [path, stamp]));
    const { entries } = await loadLibrary({ projectDir: this.projectDir, drafts });
    const due = () =>
      changesOf(
        { entries, moves: this.#moves.since(stamps) },
        [...this.#agents.values()],
        [...this.#newcomers.values()],
      );

    const { agents, arrived, settled } = due();
    for (const { agent } of agents) this.#agents.set(agent.id, agent);
    for (const path of arrived) this.#newcomers.set(path, { path, isAwaited: 0 });
    for (const path of settled) this.#newcomers.delete(path);

    const present = [...this.#agents.values()].filter(({ isArchived }) => !isArchived);
    this.#moves.remember(stamps, present);
    this.#check(present);
    expect(due(), 'a second reading').toEqual({ agents: [], arrived: [], settled: [] });
  }

  #check(present: StoredAgent[]) {
    for (const file of this.files) {
      const agent = present.find(({ path }) => path === file.path);
      const isClashing = this.files.some((other) => other !== file && other.name === file.name);
      if (!agent && isClashing && !this.#hasAgent(file)) continue;

      if (agent && !this.#owners.has(agent.id) && !this.#hasAgent(file))
        this.#owners.set(agent.id, file.owner);
      expect(agent && this.#owners.get(agent.id), `the owner of ${file.path}`).toBe(file.owner);
    }
    expect(present).toHaveLength(this.files.filter(this.#hasAgent).length);
    expect(new Set(present.map(({ slug }) => slug)).size).toBe(present.length);
  }
}

test.each([
  ['books that differ', false],
  ['books that differ only in their names', true],
])(
  'through any renames, moves, clashes, removals and restores, %s keep their own agents',
  async (_, hasTwins) => {
    const dir = scratch();
    const keepsIdentity = fc.asyncProperty(fc.array(Step, { maxLength: 40, size: 'max' }), async (steps) => {
      const project = new Project(dir, hasTwins);
      for (const name of ['Alpha', 'Beta'] as const) {
        await project.take({
          action: 'create',
          pick: 0,
          name,
          path: `agents/${name.toLowerCase()}.book`,
          isHasty: false,
        });
      }
      for (const step of steps) await project.take(step);
      await project.read();
    });

    await fc.assert(keepsIdentity, { seed: 1, numRuns: 200 });
  },
);

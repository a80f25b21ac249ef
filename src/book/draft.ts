import type { Definition } from './definition.ts';
import { DEFAULT_MODEL } from './model-line.ts';
import type { Volume } from './shelf.ts';

/** The instructions' sections, in the order in which the agent reads them. */
const SECTIONS = [
  'Prose',
  'Goal',
  'Persona',
  'Context',
  'Rules',
  'Behaviour',
  'Avoid',
  'Expectations',
  'What you can do',
  'Scenarios',
  'Language',
  'Dictionary',
  'Writing rules',
  'Style',
  'Format',
  'Templates',
  'Writing samples',
  'Examples',
  'Example exchanges',
  'Team',
  'Tools',
  'Knowledge',
  'Your greeting',
] as const;
export type Section = (typeof SECTIONS)[number];

/** A definition while its commitments are being applied. */
export class Draft {
  readonly definition: Definition;
  /** The book whose `HARNESS` lines count so far. */
  harnessesFrom: Volume | null = null;
  /** The same for `PEOPLE`. */
  peopleFrom: Volume | null = null;
  /** Where the last MCP server stands that was given each name. It replaces the earlier ones of that name. */
  readonly serverNamedAt = new Map<string, number>();
  readonly #sections = new Map<Section, string[]>();

  constructor(name: string, slug: string) {
    this.definition = blankDefinition(name, slug);
  }

  /** Adds to the instructions. */
  say(section: Section, text: string): void {
    if (!text) return;

    const texts = this.#sections.get(section);
    if (texts) texts.push(text);
    else this.#sections.set(section, [text]);
  }

  /** For a section of which only the last commitment counts. */
  sayInstead(section: Section, text: string): void {
    this.#sections.delete(section);
    this.say(section, text);
  }

  finish(): Definition {
    const { definition } = this;
    const parts = [`You are ${definition.profile.fullName ?? definition.name}.`];

    for (const section of SECTIONS) {
      const body = this.#sections.get(section)?.join('\n\n');
      if (body) parts.push(section === 'Prose' ? body : `## ${section}\n\n${body}`);
    }

    const servers = definition.mcpServers.filter(({ name }, at) => at >= (this.serverNamedAt.get(name) ?? 0));

    return {
      ...definition,
      instructions: parts.join('\n\n'),
      knowledge: lastOfEach(definition.knowledge, (source) => ('url' in source ? source.url : source.path)),
      team: mergeTeam(definition),
      mcpServers: withDistinctNames(lastOfEach(servers, JSON.stringify)),
      projects: withDistinctNames(lastOfEach(definition.projects, ({ repository }) => repository)),
      folders: lastOfEach(definition.folders, ({ path }) => path),
      skills: lastOfEach(definition.skills, (path) => path),
      budgets: lastOfEach(definition.budgets, ({ unit, period }) => `${unit} ${period}`),
      turnBudgets: lastOfEach(definition.turnBudgets, ({ unit }) => unit),
      allowedCommands: lastOfEach(definition.allowedCommands, JSON.stringify),
      variables: [...new Set(definition.variables)],
      network: [...new Set(definition.network)],
      notify: lastOfEach(definition.notify, ({ address }) => address),
    };
  }
}

function lastOfEach<T>(items: T[], keyOf: (item: T) => string): T[] {
  return items.length < 2 ? items : [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

function withDistinctNames<T extends { name: string }>(items: T[]): T[] {
  const uses = new Map<string, number>();

  return items.map((item) => {
    let { name } = item;
    while (uses.has(name.toLowerCase())) {
      const count = (uses.get(item.name.toLowerCase()) ?? 1) + 1;
      uses.set(item.name.toLowerCase(), count);
      name = `${item.name}-${count}`;
    }
    uses.set(name.toLowerCase(), 1);
    return { ...item, name };
  });
}

/** One entry a teammate. An agent that inherits its own name is no teammate of itself. */
function mergeTeam({ team, slug }: Definition): Definition['team'] {
  const merged = new Map<string, { name: string; texts: Set<string> }>();

  for (const mate of team) {
    const entry = merged.get(mate.slug) ?? { name: mate.name, texts: new Set() };
    entry.texts.add(mate.instructions);
    if (mate.slug !== slug) merged.set(mate.slug, entry);
  }
  return Array.from(merged, ([slug, { name, texts }]) => ({
    slug,
    name,
    instructions: [...texts].join('\n'),
  }));
}

function blankDefinition(name: string, slug: string): Definition {
  return {
    id: null,
    name,
    slug,
    instructions: '',
    goal: null,
    isOpen: true,
    profile: {
      fullName: null,
      description: null,
      visibility: 'unlisted',
      image: null,
      color: null,
      links: [],
      disclaimer: null,
      inputPlaceholder: null,
      thinkingMessages: [],
      greeting: null,
      buttons: [],
    },
    messageSuffix: null,
    people: null,
    knowledge: [],
    team: [],
    mcpServers: [],
    allowedTools: [],
    deniedTools: [],
    projects: [],
    folders: [],
    skills: [],
    usesWeb: false,
    network: [],
    harnesses: [],
    model: { ...DEFAULT_MODEL },
    thinking: null,
    timeoutMs: null,
    schedules: [],
    budgets: [],
    turnBudgets: [],
    permissions: 'workspace',
    allowedCommands: [],
    variables: [],
    notify: [],
    channels: [],
  };
}

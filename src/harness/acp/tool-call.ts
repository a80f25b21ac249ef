import type { Action } from '../contract.ts';
import { diffOf } from '../diff.ts';
import type { CallUpdate } from './protocol.ts';

const PATH_FIELD = /^((file_?|move_?|absolute_)?paths?|file_?name|files)$/i;
const FOLDER_FIELDS = ['workdir', 'directory', 'dir_path', 'cwd'];
const PATCHED_FILE = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$/gm;
const WEB_TOOL = /^(google_web_search|web_?search|web_?fetch|fetch_web_content)$/;

/** A tool call as its updates have described it so far. Each harness tells the parts in another order. */
export class ToolCall {
  status = 'pending';

  readonly #locations = new Set<string>();
  #kind = 'other';
  #title = '';
  #input: Record<string, unknown> = {};
  #content: NonNullable<CallUpdate['content']> = [];
  #output: unknown;

  constructor(
    readonly id: string,
    private givenName: string | undefined,
  ) {}

  /** A title is often no name, but the command or a sentence about the call. */
  get name(): string {
    if (this.#kind === 'execute') return 'shell';

    const isSentence = this.isBuiltIn && this.givenName?.includes(' ');
    return (!isSentence && this.givenName) || this.#kind;
  }

  get isBuiltIn(): boolean {
    return this.#kind !== 'other';
  }

  get hasInput(): boolean {
    return Object.keys(this.#input).some((field) => field !== 'cwd');
  }

  /** Gemini tells no input, but only a title and remarks. */
  get input(): unknown {
    if (this.hasInput) return this.#input;
    return this.#kind === 'execute'
      ? { command: this.#title }
      : { title: this.#title, details: this.#diff() || this.#text() };
  }

  get result(): unknown {
    return this.#text() || this.#diff() || (this.#output ?? '');
  }

  merge({ title, kind, status, rawInput, rawOutput, locations, content, _meta }: CallUpdate): void {
    this.givenName = _meta?.toolName ?? (this.givenName || title?.split(/: |\(| \(/)[0]);
    this.#title = title ?? this.#title;
    this.status = status ?? this.status;
    this.#output = rawOutput ?? this.#output;
    this.#input = {
      ...this.#input,
      ...(typeof rawInput === 'string' ? { input: rawInput } : Object(rawInput)),
    };

    // OpenCode asks about a path outside the workspace as a call of no kind.
    if (kind && kind !== 'other') this.#kind = kind;
    // Cline gives no kind to its patches.
    if (this.givenName === 'apply_patch' && this.#kind === 'other') this.#kind = 'edit';
    if (content?.length) this.#content = content;
    for (const { path } of locations ?? []) this.#locations.add(path);
  }

  /** All that must be allowed for the call to run. What cannot be read with certainty is `other`. */
  actions(workspace: string): Action[] {
    const { name: tool, input } = this;
    const unclear: Action[] = [{ kind: 'other', tool, input }];
    const paths = this.#paths();
    if (this.#kind === 'fetch' || WEB_TOOL.test(tool)) return [{ kind: 'web', tool, input }];

    switch (this.#kind) {
      case 'execute':
        return this.#commands(workspace) ?? unclear;
      case 'search':
        return [{ kind: 'read', tool, input, paths: paths.length > 0 ? paths : [workspace] }];
      case 'read':
        return paths.length > 0 ? [{ kind: 'read', tool, input, paths }] : unclear;
      case 'edit':
      case 'delete':
      case 'move': {
        const diff =
          this.#diff() ||
          stringsIn(this.#input, /^(diff|input|patch(Text)?)$/)[0] ||
          JSON.stringify(input, null, 2);
        // Titles and the order of updates vary from one attempt to the next, and the change itself does not.
        return paths.length > 0 ? [{ kind: 'edit', tool: 'edit', input: { diff }, paths, diff }] : unclear;
      }
      default:
        return unclear;
    }
  }

  /** Cline runs several at once. Joined into one, a stray quote in the first could hide the second. */
  #commands(workspace: string): Action[] | undefined {
    const { command, commands } = this.hasInput ? this.#input : { command: this.#title, commands: undefined };
    const lines: unknown[] = command === undefined ? [commands].flat() : [command];
    if (lines.length === 0 || !lines.every((line) => typeof line === 'string')) return undefined;

    const dir = FOLDER_FIELDS.map((field) => this.#input[field]).find(
      (value) => value && value !== workspace,
    );
    return lines.map((line) => ({
      kind: 'command',
      tool: this.name,
      input: dir ? { command: line, dir } : { command: line },
      command: line,
    }));
  }

  #paths(): string[] {
    const patched = stringsIn(this.#input, /^(input|patch(Text)?)$/).flatMap((patch) =>
      [...patch.matchAll(PATCHED_FILE)].map(([, path = '']) => path.trim()),
    );
    const changed = this.#content.flatMap(({ path }) => path ?? []);
    return [...new Set([...this.#locations, ...changed, ...stringsIn(this.#input, PATH_FIELD), ...patched])];
  }

  #diff(): string {
    return this.#content
      .map(({ path, oldText, newText }) => (path ? diffOf(path, oldText ?? '', newText ?? '') : ''))
      .join('');
  }

  #text(): string {
    return this.#content.flatMap(({ content }) => content?.text ?? []).join('\n');
  }
}

/** The strings held, at any depth, by fields of such a name. */
function stringsIn(value: unknown, field: RegExp, name = ''): string[] {
  if (typeof value === 'string') return field.test(name) ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => stringsIn(item, field, name));
  return Object.entries(Object(value)).flatMap(([key, item]) => stringsIn(item, field, key));
}

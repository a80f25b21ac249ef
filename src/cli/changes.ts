import { type Command, InvalidArgumentError } from 'commander';
import type { ChangeView, DiffView, Review, ReviewSent } from '../api.ts';
import { sleep, systemClock } from '../base/clock.ts';
import { Fault } from '../base/errors.ts';
import { sayChange, sayChanges, sayDiff, shortIdOf } from './changes-output.ts';
import { type Client, withServer } from './client.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { dirOf } from './subcommand.ts';
import { say, sayJson } from './terminal.ts';

const ACTIONS = {
  take: "put a change's branch in your repository",
  merge: 'merge a change into its base in your repository',
  publish: 'push a change, and open or update its pull request',
  discard: 'end a change without merging it',
};
const HEAD_OPTION = ['--head <commit>', 'the commit that you reviewed, if it is not in ID@COMMIT'] as const;
const POLL_MS = 500;

export function addChanges(program: Command): void {
  const changes = addCommand(
    program,
    'changes [agent]',
    "list agents' changes to your code, or review and merge one",
    ['retinue changes', 'retinue changes show ID', 'retinue changes merge ID@COMMIT'],
  )
    .option('--all', 'also those that were merged or discarded')
    .option('--json', 'print JSON')
    .action(list);

  addCommand(changes, 'show <id>', "print a change's commits and diff", ['retinue changes show ID --new'])
    .option('--new', 'only what is new since the last comments')
    .option('--path <path>', 'only this file')
    .option('--json', 'print JSON')
    .action(show);

  addCommand(changes, 'comment <id> [text]', 'send comments on a change to its agent', [
    'retinue changes comment ID "Add a test." --line "src/sum.js:12:Why not reduce?"',
  ])
    .option('--line <path:line:text>', 'a comment on a line. May be repeated', addLine)
    .action(comment);

  for (const [action, summary] of Object.entries(ACTIONS)) {
    addCommand(changes, `${action} <id>`, summary, [`retinue changes ${action} ID@COMMIT`])
      .option(...HEAD_OPTION)
      .action((id: string, { head }: { head?: string }, command: Command) =>
        withServer(dirOf(command), (client) => act(client, action, id, head), {
          mustBeRunning: action === 'publish',
        }),
      );
  }
}

function list(
  agent: string | undefined,
  { dir, all, json }: ProjectOptions & { all?: boolean; json?: boolean },
): Promise<void> {
  return withServer(dir, async (client) => {
    const path = agent ? `agents/${encodeURIComponent(agent)}/changes` : 'changes';
    const changes = await client.list<ChangeView>(`/api/v1/${path}${all ? '' : '?state=active'}`);
    if (json) return sayJson(changes);
    sayChanges(changes, await client.list('/api/v1/agents'));
  });
}

function show(given: string, options: { new?: boolean; path?: string }, command: Command): Promise<void> {
  return withServer(dirOf(command), async (client) => {
    const change = await client.get<ChangeView>(pathOf(await find(client, given.split('@')[0] ?? '')));
    const read = (query: Record<string, string>): Promise<DiffView> => {
      const search = new URLSearchParams({
        head: change.head,
        ...query,
        ...(options.path && { path: options.path }),
      });
      return client.get(`${pathOf(change)}/diff?${search}`);
    };

    const diff = await read(options.new && change.reviewedHead ? { since: change.reviewedHead } : {});
    if (command.optsWithGlobals().json) return sayJson({ ...change, diff });
    sayChange(change);
    sayDiff(diff);

    if (change.uncommitted.length === 0) return;
    say('\nNot committed, and so not part of what you would merge:', 'yellow');
    sayDiff(await read({ uncommitted: 'true' }));
  });
}

function addLine(value: string, earlier: Review['comments'] = []): Review['comments'] {
  const [, path, line, text] = /^(.+?):(\d+):(.+)$/s.exec(value) ?? [];
  if (!path || !text) throw new InvalidArgumentError('Write it as in "src/sum.js:12:Why not reduce?".');
  return [...earlier, { path, line: Number(line), side: 'new', text }];
}

function comment(
  given: string,
  text: string | undefined,
  { line }: { line?: Review['comments'] },
  command: Command,
): Promise<void> {
  const send = async (client: Client): Promise<void> => {
    const change = await findReviewed(client, given);
    const { chatId } = await client.post<ReviewSent>(`${pathOf(change)}/comments`, {
      head: change.head,
      text,
      comments: line,
    });
    say(`Sent. The agent answers at ${client.url}/chats/${chatId}`);
  };
  return withServer(dirOf(command), send, { mustBeRunning: true });
}

async function act(client: Client, action: string, given: string, head?: string): Promise<void> {
  const reviewed = await findReviewed(client, given, head);
  let change = await client.post<ChangeView>(`${pathOf(reviewed)}/${action}`, { head: reviewed.head });
  const what = `${change.branch} at ${reviewed.head.slice(0, 10)}`;

  if (action === 'take') return say(`Took ${what}. It is the branch ${change.takenAs} in your repository.`);
  if (action === 'merge') return say(`Merged ${what} into ${change.base}.`);
  if (action === 'discard') return say(`Discarded ${what}.`);

  while (change.publication?.state === 'sending' && !change.publication.error) {
    await sleep(systemClock, POLL_MS);
    change = await client.get(pathOf(reviewed));
  }
  const { state, url, error } = change.publication ?? {};
  if (state === 'sent') return say(`Published ${what}: ${url}`);
  throw new Fault(
    'unavailable',
    'not_published',
    `${error}${state === 'sending' ? ' The server will try again.' : ''}`,
  );
}

/** An id alone will do for a change that has had one head. Otherwise we could not know which was read. */
async function findReviewed(client: Client, given: string, flag?: string): Promise<ChangeView> {
  const [id = '', commit = flag] = given.split('@');
  const change = await find(client, id);
  if (commit ? commit.length >= 4 && change.head.startsWith(commit) : !change.isRevised) return change;

  const cause = commit
    ? `The head of this change is not ${commit}.`
    : 'This change has been revised, so say which commit you reviewed.';
  const short = shortIdOf(change);
  const message = `${cause} Read it with "retinue changes show ${short}", and then name it as ${short}@${change.head.slice(0, 10)}.`;
  throw new Fault('conflict', 'head_moved', message);
}

/** By its id, the end of that, or the branch of an active change. */
async function find(client: Client, given: string): Promise<ChangeView> {
  const found = (await client.list<ChangeView>('/api/v1/changes')).filter(
    ({ id, branch, state }) =>
      (given.length >= 4 && id.endsWith(given)) ||
      (branch === given && state !== 'merged' && state !== 'discarded'),
  );
  if (found.length === 1 && found[0]) return found[0];

  const cause = found.length > 1 ? `Several changes match "${given}".` : `There is no change "${given}".`;
  throw new Fault('not-found', 'unknown_change', `${cause} Use an id from "retinue changes".`);
}

function pathOf({ id }: ChangeView): string {
  return `/api/v1/changes/${id}`;
}

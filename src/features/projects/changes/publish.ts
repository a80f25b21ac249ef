import { DAY_MS } from '../../../base/clock.ts';
import { Fault, messageOf } from '../../../base/errors.ts';
import { fenced } from '../../../base/fenced.ts';
import { newId } from '../../../base/id.ts';
import { clip, paragraphs } from '../../../base/text.ts';
import type { Core } from '../../../core/core.ts';
import type { Carrier } from '../../../core/outbox/carrier.ts';
import { post } from '../../../core/outbox/outbox.ts';
import type { Effect } from '../../../core/runner/ability.ts';
import type { Turn } from '../../../core/turns/turn.ts';
import type { Tx } from '../../../db/database.ts';
import { type Project, projectOf } from '../folder.ts';
import { isUrl } from '../git/git.ts';
import type { Repositories } from '../git/repositories.ts';
import type { Repository } from '../git/repository.ts';
import {
  type Change,
  changesIn,
  findChange,
  hasCommits,
  isActive,
  type Publication,
  titleOf,
  updateChange,
} from './change.ts';
import { type Forge, forgeOf, gitEnvironmentOf, openPullRequest, refusedToken } from './forge.ts';
import { branchesIn, freeName, pushOver } from './take.ts';

const ADDRESS = /^publish:([\w-]+):([\w-]+)$/;
/** What git says when it is refused, and then finds that it may not ask for a password. */
const REFUSED = /could not read Username|Authentication failed|error: 40[13]|not found/i;

/** Where a project's changes are published: at its URL, or at the `origin` of a local repository. */
export async function forgeFor({ config }: Core, repository: Repository): Promise<Forge> {
  const address = repository.requireAddress();
  const options = { isAsUser: true, mayDecline: true };
  const url = isUrl(address)
    ? address
    : (await repository.run(address, ['config', 'remote.origin.url'], options)).trim();
  if (url) return forgeOf(url, config.environment());

  const message =
    'Your repository has no remote named origin to publish to. Add one, or take or merge the change.';
  throw new Fault('conflict', 'unknown_forge', message);
}

/** Puts the change's present head in the outbox. Later commits are not sent with it. */
export async function requestPublication(tx: Tx, change: Change): Promise<Change> {
  const { id, agentId, head, chatId, turnId, project } = change;
  const { url = null, branch = null } = (await findChange(tx, id))?.publication ?? {};
  const publication: Publication = { state: 'sending', error: null, requestId: newId(), head, url, branch };

  const notification = {
    type: 'publish',
    title: `A pull request for ${project}`,
    text: '',
    chatId,
    turnId,
  } as const;
  await post(tx, [{ agentId, address: `publish:${id}:${publication.requestId}` }], notification);
  return updateChange(tx, change, { publication });
}

/** For `publish=auto`: the changes to which this turn committed. */
export async function publishWorkOf(
  core: Core,
  repository: Repository,
  project: Project,
  turn: Turn,
): Promise<Effect[]> {
  const changes = (await changesIn(core.db, project)).filter(
    (it) =>
      it.turnId === turn.id && it.state === 'open' && hasCommits(it) && it.publication?.head !== it.head,
  );
  if (changes.length > 0) await forgeFor(core, repository);
  return changes.map((change) => async (tx) => void (await requestPublication(tx, change)));
}

export function publishCarrier(core: Core, repositories: Repositories): Carrier {
  const { db } = core;

  return {
    serves: (address) => ADDRESS.test(address),
    describe: () => 'the forge',
    async send({ address, createdAt }, signal) {
      const [, id = '', requestId] = ADDRESS.exec(address) ?? [];
      /** Says whether this request still stands. */
      const note = (fields: Partial<Publication>): Promise<boolean> =>
        db.write(async (tx) => {
          await tx.lock(`publication ${id}`);
          const change = await findChange(tx, id);
          if (!change?.publication || change.publication.requestId !== requestId) return false;

          const isPublished =
            fields.state === 'sent' && isActive(change) && change.head === change.publication.head;
          const publication = { ...change.publication, ...fields };
          await updateChange(tx, change, { publication, ...(isPublished && { state: 'published' }) });
          return true;
        });

      const change = await findChange(db, id);
      if (!change?.publication || change.publication.requestId !== requestId) return undefined;
      if (!isActive(change))
        return void (await note({ state: 'failed', error: `It was ${change.state} first.` }));

      try {
        const repository = repositories.of(projectOf(core, change));
        const forge = await forgeFor(core, repository);
        const branch = await push(repository, forge, change, change.publication, note);
        if (!branch) return undefined;

        const pull = { head: branch, base: change.base, title: titleOf(change), body: bodyOf(core, change) };
        await note({
          state: 'sent',
          error: null,
          url: await openPullRequest(core.outbound, forge, pull, signal),
        });
        return undefined;
      } catch (cause) {
        const error = messageOf(cause);
        const isFinal =
          (cause instanceof Fault && cause.kind !== 'unavailable') || db.now() > createdAt + DAY_MS;
        if (!signal.aborted) await note({ state: isFinal ? 'failed' : 'sending', error });
        return { error, isFinal };
      }
    },
  };
}

/** Returns the branch that it pushed, or nothing if a later request has taken its place. */
async function push(
  repository: Repository,
  forge: Forge,
  change: Change,
  { head, branch: chosen }: Publication,
  note: (fields: Partial<Publication>) => Promise<boolean>,
): Promise<string | undefined> {
  const options = { env: gitEnvironmentOf(forge) };
  try {
    const listing = await repository.git(['ls-remote', '--heads', '--', forge.gitUrl], options);
    const branches = branchesIn(
      [...listing.matchAll(/^(\w+)\t(.+)$/gm)].map(([, id = '', ref = '']) => [ref, id]),
    );
    // A branch that was taken may have been pushed on by the user.
    const isPushed = change.heads.includes(branches.get(change.takenAs ?? '') ?? '');
    const branch = chosen ?? ((isPushed && change.takenAs) || freeName(change, branches));
    const [base, tip] = [branches.get(change.base), branches.get(branch)];

    const tips = [base, tip].flatMap((commit) => commit ?? []);
    if (tips.length > 0) await repository.fetchFrom(forge.gitUrl, tips, [], { ...options, isAsUser: false });
    const fork = await repository.forkOf(head, (await repository.tipOf(change.base)) ?? change.summary.fork);
    if (!base || !fork || !(await repository.contains(base, fork))) {
      const message = `The change builds on commits of ${change.base} that ${forge.kind} does not have, and would publish those too. Push ${change.base} first.`;
      throw new Fault('conflict', 'base_not_pushed', message);
    }

    // A later head may stand on other commits than the one that is sent.
    const { footing } = change.summary;
    for (const commit of new Set(footing && [footing.fork, ...footing.commits])) {
      const isUnknown =
        (await repository.contains(head, commit)) && !(await repository.contains(base, commit));
      if (isUnknown) await requirePushed(repository, forge, commit, [...branches.values()]);
    }

    // Noted first, so that a try which is cut off does not leave a second branch.
    if (!(await note({ branch }))) return undefined;
    await pushOver(repository, change, head, { address: forge.gitUrl, branch, tip }, options);
    return branch;
  } catch (error) {
    throw REFUSED.test(messageOf(error)) ? refusedToken(forge) : error;
  }
}

/** `tips` are those of all the forge's branches. */
async function requirePushed(
  repository: Repository,
  forge: Forge,
  commit: string,
  tips: string[],
): Promise<void> {
  await repository.fetchFrom(forge.gitUrl, tips, [], { env: gitEnvironmentOf(forge), isAsUser: false });
  const input = `${[commit, ...tips.map((tip) => `^${tip}`)].join('\n')}\n`;
  if ((await repository.git(['rev-list', '--max-count=1', '--stdin'], { input })) === '') return;

  const message = `The change builds on your commit ${commit.slice(0, 10)}, which ${forge.kind} does not have, and would publish that too. Push its branch first, or ask the agent to move its own commits onto the base.`;
  throw new Fault('conflict', 'base_not_pushed', message);
}

/** In a code block, what the agent wrote mentions nobody. */
function bodyOf({ agents }: Core, { agentId, summary }: Change): string {
  const subjects = summary.commits.map(({ subject }) => subject).join('\n');
  return paragraphs(
    `${agents.require(agentId).name}, an agent, wrote these commits:`,
    fenced(clip(subjects, 10_000)),
  );
}

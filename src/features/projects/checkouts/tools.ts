import { z } from 'zod';
import { Fault } from '../../../base/errors.ts';
import { type Attempt, defineTool, type Tool } from '../../../core/runner/ability.ts';
import type { Project } from '../folder.ts';
import { commitAll, switchBranch } from './branching.ts';
import type { Checkout } from './checkout.ts';
import type { Checkouts } from './checkouts.ts';

interface Openable {
  project: Project;
  open(): Promise<string>;
}

const Named = z.object({ project: z.string() });
const Branch = Named.extend({ branch: z.string().max(200) });
const Commit = Named.extend({ message: z.string().trim().min(1).max(10_000) });

export function checkoutTool(projects: Openable[]): Tool {
  return defineTool({
    name: 'project_checkout',
    description: "Makes this chat's checkout of a project, if it has none, and says where it is.",
    input: Named,
    run: async ({ project }) => named(projects, project).open(),
  });
}

/** A bare model has no shell, and could otherwise leave only work that cannot be merged. */
export function gitTools(checkouts: Checkouts, attempt: Attempt, projects: Openable[]): Tool[] {
  const { agent, turn, capabilities } = attempt;
  if (!capabilities.isBareModel || agent.definition.permissions === 'read-only') return [];

  async function edit(name: string, work: (checkout: Checkout) => Promise<string>): Promise<string> {
    const found = named(projects, name);
    await found.open();
    return checkouts.edit(found.project, turn, work);
  }

  return [
    defineTool({
      name: 'project_branch',
      description: 'Switches your checkout to a branch. One that does not exist is started from the base.',
      input: Branch,
      run: ({ project, branch }) => edit(project, (checkout) => switchBranch(checkout, branch)),
    }),
    defineTool({
      name: 'project_commit',
      description: 'Commits all the work in your checkout to the branch that it is on.',
      input: Commit,
      run: ({ project, message }) => edit(project, (checkout) => commitAll(checkout, agent, message)),
    }),
  ];
}

function named(projects: Openable[], name: string): Openable {
  const found = projects.find(({ project }) => project.name === name);
  if (found) return found;

  const names = projects.map(({ project }) => project.name).join(', ');
  throw new Fault('not-found', 'unknown_project', `There is no project "${name}". Yours are: ${names}.`);
}

import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { confinedPath } from '../../base/confined-path.ts';
import { Fault } from '../../base/errors.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Core } from '../../core/core.ts';
import { inSpaceOf } from '../../core/people/space.ts';

/** In the data folder, the server's copies of the repositories that books name. */
export const REPOSITORIES = 'repositories';

/** One of an agent's projects. */
export interface Project {
  agent: Agent;
  name: string;
  /** The checkout that is served, for a project that the book names. Others are under `projects/`. */
  folder?: string;
}

/** The project that a stored checkout or change belongs to. */
export function projectOf(
  { agents }: Core,
  row: { agentId: string; memberId: string | null; project: string },
): Project {
  const agent = agents.require(row.agentId);
  return { agent: row.memberId ? inSpaceOf(agent, row.memberId) : agent, name: row.project };
}

/** Relative to the workspace, as the functions of `confined-path.ts` take it. */
export function pathOf({ name, folder = join('projects', name) }: Project, ...inside: string[]): string {
  return join(folder, ...inside);
}

export function projectNames({ workspace }: Agent): string[] {
  const dir = confinedPath(workspace, 'projects');
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) return [];

  return readdirSync(dir, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
    .map(({ name }) => name)
    .sort();
}

/** Takes the name as a model may give it, with `projects/` before it or a slash after. */
export function requireProject(agent: Agent, given: string): Project {
  const name = given.trim().replace(/^(\.\/)?(projects|checkouts\/\w+)\/|\/$/g, '');
  const names = [...new Set([...projectNames(agent), ...agent.definition.projects.map((it) => it.name)])];
  if (names.includes(name)) return { agent, name };

  const remedy =
    names.length > 0 ? `The projects are: ${names.slice(0, 20).join(', ')}.` : 'Make its folder first.';
  throw new Fault(
    'not-found',
    'unknown_project',
    `There is no folder projects/${name} in the workspace. ${remedy}`,
  );
}

export function hasFile(project: Project, ...inside: string[]): boolean {
  return existsSync(confinedPath(project.agent.workspace, pathOf(project, ...inside)));
}

import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { confinedPath } from '../../base/confined-path.ts';
import { Fault } from '../../base/errors.ts';
import type { Agent } from '../../core/agents/agents.ts';

/** In the data folder, the cache of what agents have cloned. */
export const REPOSITORIES = 'repositories';

/** One of an agent's projects. */
export interface Project {
  agent: Agent;
  name: string;
}

/** Relative to the workspace, as the functions of `confined-path.ts` take it. */
export function pathOf(name: string, ...inside: string[]): string {
  return join('projects', name, ...inside);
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
  const name = given.trim().replace(/^(\.\/)?projects\/|\/$/g, '');
  const names = projectNames(agent);
  if (names.includes(name)) return { agent, name };

  const remedy =
    names.length > 0 ? `The projects are: ${names.slice(0, 20).join(', ')}.` : 'Make its folder first.';
  throw new Fault(
    'not-found',
    'unknown_project',
    `There is no folder projects/${name} in the workspace. ${remedy}`,
  );
}

export function hasFile({ agent, name }: Project, ...inside: string[]): boolean {
  return existsSync(confinedPath(agent.workspace, pathOf(name, ...inside)));
}

import type { Core } from '../../core/core.ts';
import type { Catalogue } from './catalogue.ts';
import { Link } from './link.ts';
import type { Remote } from './remote.ts';
import { remoteSource } from './remote-source.ts';
import { fullNameOf } from './tool.ts';

/** Connects as a turn would, and gives the tools under the names that a book uses. */
export async function listTools(
  core: Core,
  remote: Remote,
  signal: AbortSignal,
): Promise<Catalogue['tools']> {
  const link = new Link(remoteSource(core, remote), core.clock);
  try {
    const { tools } = await link.list(signal);
    return tools.map((tool) => ({ ...tool, name: fullNameOf(remote.name, tool.name) }));
  } finally {
    await link.close();
  }
}

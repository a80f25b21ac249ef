import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { packagePath } from '../../src/base/package.ts';
import { SPELLINGS } from '../../src/book/keywords.ts';
import { createProgram } from '../../src/cli/program.ts';
import { ServerProcess } from '../../src/index.ts';
import { OPTIONS, variableOf } from '../../src/server/options.ts';
import type { Api } from '../support/api.ts';
import type { Surface } from './breaks.ts';

/** All that this version offers to people and programs. */
export async function surfaceOf(api: Api): Promise<Surface> {
  const members = Object.getOwnPropertyNames(ServerProcess.prototype).map((name) => `ServerProcess.${name}`);

  return {
    commands: Object.fromEntries(commandsOf(createProgram())),
    names: {
      export: [...exportedNames(), ...members],
      variable: Object.values(OPTIONS).map(variableOf),
      keyword: [...SPELLINGS.keys()],
    },
    openapi: await api.get('/openapi.json'),
  };
}

/** Read from the source, where the types are still to be seen. */
function exportedNames() {
  const lists = readFileSync(packagePath('src/index.ts'), 'utf8').matchAll(/^export (?:type )?\{([^}]+)\}/gm);
  return [...lists].flatMap(([, list = '']) => list.match(/\w+(?=\s*(,|$))/g) ?? []).sort();
}

function commandsOf(command: Command, above = ''): [string, Surface['commands'][string]][] {
  const flags = command.options.flatMap(({ short, long, required: needsValue, mandatory }) =>
    [short, long].flatMap((flag) => (flag ? [[needsValue ? `${flag} <value>` : flag, mandatory]] : [])),
  );
  const args = command.registeredArguments.map(({ required }, at) => [`argument ${at + 1}`, required]);
  const inputs = Object.fromEntries(
    [...args, ...flags].map(([name, isRequired]) => [name, isRequired ? 'required' : 'optional']),
  );

  return [command.name(), ...command.aliases()].flatMap((name) => [
    [above + name, inputs],
    ...command.commands.flatMap((below) => commandsOf(below, `${above}${name} `)),
  ]);
}

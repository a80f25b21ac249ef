import { mistake } from '../mistake.ts';
import { isUrl, pathFrom, unwrap } from '../references.ts';
import type { Effect, Place } from './reader.ts';

const EXAMPLE = 'as in "USE FOLDER ../datasets" or "USE FOLDER ../reports writable"';
const PATH_AND_MODE = /^(.*?)(?:\s+(?:(write?able)|read[ _-]?only))?$/i;

export function readFolder(content: string, { block, dir, shelf, findings }: Place): Effect {
  const [, named = '', writable] = PATH_AND_MODE.exec(content) ?? [];
  const written = unwrap(named);
  const folder = { path: pathFrom(dir, written), isWritable: writable !== undefined };

  if (!written || isUrl(written) || /^write?able$/i.test(named)) {
    throw mistake(`USE FOLDER takes the path of a folder, ${EXAMPLE}.`);
  }
  if (/^[~$]/.test(written)) {
    throw mistake('USE FOLDER expands neither "~" nor variables. Write the whole path.');
  }
  if (named === written && /\s/.test(written) && !shelf.around.exists(folder.path)) {
    throw mistake(`Only "writable" may follow the path, ${EXAMPLE}. Put a path with spaces in quotes.`);
  }

  const problem = shelf.around.folderProblem(folder);
  if (problem) findings.add('warning', block.line, problem);
  return ({ definition }) => definition.folders.push(folder);
}

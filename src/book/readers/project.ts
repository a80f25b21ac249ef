import type { ProjectSource } from '../definition.ts';
import { mistake } from '../mistake.ts';
import { remarkIn } from '../options.ts';
import { lastSegment, pathFrom, splitFirstWord, unwrap } from '../references.ts';
import { slugOf } from '../slug.ts';
import { splitWords } from '../words.ts';
import { type Effect, type Place, warnIfMissing } from './reader.ts';

const REMOTE_REPOSITORY = /^(?:[a-z][a-z+]*:\/\/|[\w.-]+@[\w.-]+:)/i;
const HOSTED_REPOSITORY = /^(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)\//i;
const OPTION = /(?<!\S)(branch|setup|publish)=(?:"([^"]*)"|'([^']*)'|“([^”]*)”|(\S*))/g;
const BRANCH = /^(?![-/.])(?!.*(?:\.\.|@\{))[^\s~^:?*[\\]+$/;

export function readProject(content: string, place: Place): Effect {
  const { dir, shelf } = place;
  const { others, ...options } = readOptions(content);
  const whole = unwrap(others);
  const isOnePath = whole.includes(' ') && shelf.around.exists(pathFrom(dir, whole));
  const [written, rest] = isOnePath ? [whole, ''] : splitFirstWord(others);
  if (!written || written.startsWith('-')) {
    throw mistake('USE PROJECT names no repository. Give its URL or its path.');
  }

  const remark = remarkIn(rest, place);
  const address = HOSTED_REPOSITORY.test(written) ? `https://${written}` : written;
  const repository = REMOTE_REPOSITORY.test(address) ? address : pathFrom(dir, address);
  if (!REMOTE_REPOSITORY.test(address)) warnIfMissing(address, place);

  const folder = lastSegment(repository).replace(/\.git$/, '');
  const name = /^\w[\w.-]{0,79}$/.test(folder) ? folder : slugOf(folder) || 'project';

  return (draft) => {
    draft.definition.projects.push({ name, repository, ...options });
    draft.say('Tools', remark && `The project ${name}: ${remark}`);
  };
}

/** Only those that are written are set, so a stored definition of a book without any is unchanged. */
function readOptions(content: string): Omit<ProjectSource, 'name' | 'repository'> & { others: string } {
  const values = new Map<string, string>();
  for (const [, option = '', ...forms] of content.matchAll(OPTION)) {
    const value = forms.join('').trim();
    if (!value || (forms[3] && /^["'“]/.test(value))) {
      throw mistake(`${option}= has no value, or its quote is left open. Write it as ${option}="…".`);
    }
    if (values.has(option)) throw mistake(`${option}= is given twice. Remove one.`);
    values.set(option, value);
  }

  const { branch, setup, publish } = Object.fromEntries(values);
  if (branch && !BRANCH.test(branch))
    throw mistake('branch= takes the name of a branch, as in branch=develop.');
  if (publish && publish !== 'auto')
    throw mistake('publish= can only be auto. To publish by hand, remove it.');

  return {
    ...(branch && { branch }),
    ...(setup && { setup: splitWords(setup) }),
    ...(publish && { publish: 'auto' }),
    others: content.replace(OPTION, '').trim(),
  };
}

import { clip } from '../../base/text.ts';
import type { Teammate } from '../definition.ts';
import { quote } from '../mistake.ts';
import { isNobody, isPerson, type Reference, referencesIn } from '../references.ts';
import type { Volume } from '../shelf.ts';
import type { Effect, Place } from './reader.ts';

const ASK_THE_PERSON = 'You may put a question to the person you are working for: ask it in your reply.';
/** They become a tool's description. The agent's own instructions hold the whole text. */
const LONGEST_INSTRUCTIONS = 2000;

export function readTeam(content: string, place: Place): Effect {
  const team: Teammate[] = [];
  let asksPerson = false;

  const passages = passagesOf(content);
  for (const { text, references } of passages) {
    const instructions = clip(text.trim(), LONGEST_INSTRUCTIONS);

    for (const reference of references) {
      if (reference.kind === 'name' && isPerson(reference.name)) asksPerson = true;
      else if (reference.kind === 'url' || !isNobody(reference.name)) {
        const { name, slug } = findTeammate(reference, place)?.book ?? {};
        if (name && slug) team.push({ slug, name, instructions });
      }
    }
  }

  if (passages.length === 0) {
    place.findings.add(
      'warning',
      place.block.line,
      'TEAM names nobody.',
      'Put a name in braces: {Reviewer}.',
    );
  }

  return (draft) => {
    for (const teammate of team) draft.definition.team.push(teammate);
    draft.say('Team', content);
    if (asksPerson) draft.say('Team', ASK_THE_PERSON);
  };
}

/** Each line that names somebody, with the lines after it that do not. Any before the first go with it. */
function passagesOf(content: string): { text: string; references: Reference[] }[] {
  const passages: { text: string; references: Reference[] }[] = [];
  let opening = '';

  for (const line of content.split('\n')) {
    const references = referencesIn(line);
    const last = passages.at(-1);

    if (references.length > 0) passages.push({ text: last ? line : opening + line, references });
    else if (last) last.text += `\n${line}`;
    else opening += `${line}\n`;
  }
  return passages;
}

/** A teammate that is gone is only a warning: removing one agent should not stop the others. */
function findTeammate(reference: Reference, { shelf, volume, block, findings }: Place): Volume | undefined {
  const found = reference.kind === 'url' ? shelf.findByUrl(reference.url) : shelf.find(reference.name);
  if (found === volume) findings.add('warning', block.line, 'An agent cannot consult itself.');
  if (found || !findings.hasRoom('warning')) return found;

  if (reference.kind === 'url') {
    const message = `${quote(reference.url)} is no agent of this server, so it cannot be consulted.`;
    findings.add('warning', block.line, message, 'Copy its book into agents/ and name it in braces.');
  } else {
    const message = `No agent is named ${quote(reference.name)}, so it cannot be consulted.`;
    findings.add('warning', block.line, message, shelf.suggest(reference.name));
  }
  return undefined;
}

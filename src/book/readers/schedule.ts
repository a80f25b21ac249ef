import type { BookSchedule } from '../definition.ts';
import { HISTORY_MODES } from '../definition.ts';
import { keywordAt } from '../keywords.ts';
import { mistake, oneOf, quote } from '../mistake.ts';
import type { Block } from '../parse.ts';
import { pathFrom } from '../references.ts';
import { parseScheduleLine } from '../schedule/line.ts';
import { splitWords } from '../words.ts';
import type { Place, Reader, Readers } from './reader.ts';
import { asProse, NO_EFFECT, splitFirstLine, warnIfMissing } from './reader.ts';

const OPENS_SENTENCE = /^(?:there|the|an?|i|we|you|it|my|our|new|no|(?:some|any)(?:one|body|thing)?)$/i;
/** The schedule, the other modifier, and one of each that is switched off. */
const MOST_ABOVE = 4;

/** `WHEN` and `USING` stand between a schedule and its message, so the three keywords share one commitment's work. */
export const SCHEDULE_READERS = {
  SCHEDULE: (content, { block, at: own, volume }) => {
    const [written, ownMessage] = splitFirstLine(content);
    if (!written) throw mistake('SCHEDULE says no time. Write one, as in "SCHEDULE every 6 hours".');
    parseScheduleLine(written);

    const { blocks } = volume.book;
    let message = ownMessage;
    for (let at = own + 1; !message && isModifier(blocks[at]); at++) {
      message = splitFirstLine(blocks[at]?.content ?? '')[1];
    }
    if (!message) throw mistake('This SCHEDULE has no message. On the lines below it, write what to do.');

    const schedule: BookSchedule = {
      line: block.line,
      schedule: written,
      message,
      gate: null,
      model: null,
      history: 'recent',
    };
    return ({ definition }) => definition.schedules.push({ ...schedule });
  },

  WHEN: modifier((line, place) => {
    const command = splitWords(line);
    if (!command[0]) throw mistake('WHEN names no command. Write one, as in "WHEN ./has-news.sh".');
    checkProgram(command[0], place);
    return { gate: { command, dir: place.dir } };
  }),

  USING: modifier((line) => {
    const changes: Partial<BookSchedule> = {};
    for (const word of splitWords(line.replace(/\s*=\s*/g, '=').replace(/,\s/g, ' ') || '=')) {
      const [, option, value] = /^(\w+)=(\S+)$/.exec(word) ?? [];
      if (!option || !value)
        throw mistake('USING takes options. Write them as in "USING model=small-model history=none".');

      if (oneOf(option, ['model', 'history'], 'option of USING') === 'model') changes.model = value;
      else changes.history = oneOf(value, HISTORY_MODES, 'kind of history');
    }
    return changes;
  }),
} satisfies Readers;

/** Which programs are on the PATH is known only where the command runs, so a bare name gets the benefit of the doubt. */
function checkProgram(program: string, place: Place): void {
  const { block, dir, shelf, findings } = place;
  const warn = (message: string, remedy: string): void =>
    findings.add('warning', block.line, message, remedy);

  if (program.includes('/')) warnIfMissing(program, place);
  else if (OPENS_SENTENCE.test(program)) {
    warn(
      'WHEN runs a command, and this looks like a sentence.',
      'Put a condition in words into the message below, or write a script that prints the news.',
    );
  } else if (shelf.around.exists(pathFrom(dir, program))) {
    warn(`${quote(program)} is looked for on the PATH.`, `For the file beside the book, write ./${program}.`);
  }
}

/** One that is switched off with `NOTE` still holds the message below it. */
function isModifier(block: Block | undefined): boolean {
  return ['WHEN', 'USING'].some((keyword) => block?.keyword === keyword || isSwitchedOff(block, keyword));
}

function isSwitchedOff(block: Block | undefined, keyword: string): boolean {
  return block?.keyword === 'NOTE' && keywordAt(block.content)?.keyword === keyword;
}

function modifier(read: (line: string, place: Place) => Partial<BookSchedule>): Reader {
  return (content, place) => {
    const { block, at, volume, findings } = place;
    const { blocks } = volume.book;
    const nearby = blocks.slice(Math.max(at - MOST_ABOVE, 0), at);
    const above = nearby.slice(nearby.findLastIndex((earlier) => !isModifier(earlier)));
    const [schedule] = above;
    const isRightBelow = above.every((earlier) => !earlier.content.includes('\n'));

    if (isRightBelow && isSwitchedOff(schedule, 'SCHEDULE')) return NO_EFFECT;
    if (schedule?.keyword !== 'SCHEDULE') {
      const message = `This ${block.keyword} follows no SCHEDULE, so it reaches the agent as written.`;
      findings.add('warning', block.line, message, "For a plan's, put it on the line after SCHEDULE.");
      return asProse(block);
    }
    if (!isRightBelow) {
      throw mistake(`${block.keyword} must be on the line after SCHEDULE. Move it above the message.`);
    }
    if (above.some(({ keyword }) => keyword === block.keyword))
      throw mistake(`A SCHEDULE takes one ${block.keyword}. Join the two.`);

    const changes = read(splitFirstLine(content)[0], place);
    return ({ definition }) => {
      const last = definition.schedules.at(-1);
      if (last?.line === schedule.line) Object.assign(last, changes);
    };
  };
}

import type { BookSchedule } from '../definition.ts';
import { HISTORY_MODES } from '../definition.ts';
import { mistake, oneOf } from '../mistake.ts';
import type { Block } from '../parse.ts';
import { parseScheduleLine } from '../schedule/line.ts';
import { splitWords } from '../words.ts';
import type { Place, Reader, Readers } from './reader.ts';
import { asProse, splitFirstLine, warnIfMissing } from './reader.ts';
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
    if (command[0].includes('/')) warnIfMissing(command[0], place);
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

function isModifier(block: Block | undefined): boolean {
  return block?.keyword === 'WHEN' || block?.keyword === 'USING';
}

function modifier(read: (line: string, place: Place) => Partial<BookSchedule>): Reader {
  return (content, place) => {
    const { block, at, volume, findings } = place;
    const { blocks } = volume.book;
    // One of each may stand above it.
    const above = blocks.slice(Math.max(at - (isModifier(blocks[at - 1]) ? 2 : 1), 0), at);
    const [schedule] = above;

    if (schedule?.keyword !== 'SCHEDULE') {
      const message = `This ${block.keyword} follows no SCHEDULE, so it reaches the agent as written.`;
      findings.add('warning', block.line, message, "For a plan's, put it on the line after SCHEDULE.");
      return asProse(block);
    }
    if (above.some((earlier) => earlier.content.includes('\n'))) {
      throw mistake(`${block.keyword} must be on the line after SCHEDULE. Move it above the message.`);
    }
    if (above[1]?.keyword === block.keyword)
      throw mistake(`A SCHEDULE takes one ${block.keyword}. Join the two.`);

    const changes = read(splitFirstLine(content)[0], place);
    return ({ definition }) => {
      const last = definition.schedules.at(-1);
      if (last?.line === schedule.line) Object.assign(last, changes);
    };
  };
}

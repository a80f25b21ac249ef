import type { BookSchedule } from '../definition.ts';
import { mistake } from '../mistake.ts';
import { parseScheduleLine } from '../schedule/line.ts';
import { splitWords } from '../words.ts';
import { asProse, type Readers, splitFirstLine, warnIfMissing } from './reader.ts';

/** A gate stands between a schedule and its message, so these two keywords share one commitment's work. */
export const SCHEDULE_READERS = {
  SCHEDULE: (content, { block, next }) => {
    const [written, ownMessage] = splitFirstLine(content);
    if (!written) throw mistake('SCHEDULE says no time. Write one, as in "SCHEDULE every 6 hours".');
    parseScheduleLine(written);

    const message = ownMessage || (next?.keyword === 'WHEN' ? splitFirstLine(next.content)[1] : '');
    if (!message) throw mistake('This SCHEDULE has no message. On the lines below it, write what to do.');

    const schedule: BookSchedule = { line: block.line, schedule: written, message, gate: null };
    return ({ definition }) => definition.schedules.push({ ...schedule });
  },

  WHEN: (content, place) => {
    const { block, previous, dir, findings } = place;
    if (previous?.keyword !== 'SCHEDULE') {
      const message = 'This WHEN follows no SCHEDULE, so it reaches the agent as written.';
      findings.add('warning', block.line, message, 'For a gate, put it on the line after SCHEDULE.');
      return asProse(block);
    }
    if (previous.content.includes('\n')) {
      throw mistake('WHEN must be on the line after SCHEDULE. Move it above the message.');
    }

    const command = splitWords(splitFirstLine(content)[0]);
    if (!command[0]) throw mistake('WHEN names no command. Write one, as in "WHEN ./has-news.sh".');
    if (command[0].includes('/')) warnIfMissing(command[0], place);

    return ({ definition }) => {
      const schedule = definition.schedules.at(-1);
      if (schedule?.line === previous.line) schedule.gate = { command, dir };
    };
  },
} satisfies Readers;

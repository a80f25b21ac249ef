import { QUIET_REPLY } from '../../src/core/runner/quiet.ts';
import type { ChatRequest } from '../../src/ops/scripted-model.ts';
import { checkoutIn } from '../features/projects/rig.ts';
import { typed } from '../support/cue.ts';
import { callTool } from '../support/model.ts';

const several = (count: number, name: string, lines: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => [
    `agents/${name.toLowerCase()}${index}.book`,
    `${name}${index}\n${lines(index)}\n`,
  ]);

/** Twenty agents. The first word of a message is the cue for what the model does with it. */
export function booksFor(telegramUrl: string): Record<string, string> {
  return Object.fromEntries([
    ...several(8, 'Watcher', (index) => `SCHEDULE 0 ${2 * (index % 6)}/12 * * *\nWatch the queues.`),
    ...several(
      2,
      'Checker',
      (index) => `TEAM Ask {Adviser${index}}.\nSCHEDULE 0 4 * * *\nCheck the backups.`,
    ),
    ...several(3, 'Reporter', () => 'TEAM Ask {Adviser0}.\nSCHEDULE 0 8 * * *\nReport on the day.'),
    ...several(2, 'Adviser', () => 'GOAL Advise.'),
    ...several(2, 'Triager', () => 'GOAL Say whether an alert needs a person.'),
    ...several(1, 'Chief', () => 'TEAM Hand work to {Adviser1}.\nSCHEDULE 0 10 * * *\nDelegate the audit.'),
    ...several(1, 'Fixer', () => 'USE PROJECT ../../app\nSCHEDULE 0 2 * * 1,2,3,4\nFix something.'),
    ...several(1, 'Assistant', () => {
      const channel = `CHANNEL telegram $BOT_TOKEN api=${telegramUrl}`;
      return `${channel}\nNOTIFY @admin\nSCHEDULE 0 6 * * *\nBrief me.`;
    }),
  ]);
}

type Move = string | ReturnType<typeof callTool>;

const WORDS = 'the queue drained before its backup was checked and nothing needs anyone tonight'.split(' ');

/** Text of a fixed length. Every tenth word is new each time, as ids and hashes are. */
function prose(words: number) {
  return Array.from({ length: words }, (_, index) =>
    index % 10 === 0 ? crypto.randomUUID().slice(0, 8) : WORDS[index % WORDS.length],
  ).join(' ');
}

/** What the model does next, on that day of the run. */
export function moveFor({ messages, tools = [] }: ChatRequest, day: number): Move {
  const asked = messages.findLastIndex(({ role }) => role === 'user');
  const prompt = messages[asked]?.content ?? '';
  const cue = typed({ prompt }).match(/\b(Watch|Check|Report|Delegate|Audit|Fix|Advise|Triage) /)?.[1];
  const step = messages.slice(asked).filter(({ role }) => role === 'tool').length;

  const report = prose(60);
  const teammate = tools.find((tool) => tool.function.name.startsWith('team_chat_'))?.function.name ?? '';
  const consult = callTool(teammate, { message: 'Advise me.' });
  const file = `${checkoutIn(JSON.stringify(messages))}/fix.txt`;

  const scenes: Record<string, Move[]> = {
    // Five reports, which is all the history that a plan is given, and from then on one a week.
    Watch: [
      callTool('write_file', { path: 'queues.txt', content: prose(800) }),
      day < 3 || day % 7 === 0 ? report : QUIET_REPLY,
    ],
    Check: [consult, QUIET_REPLY],
    Report: [consult, report],
    Advise: [prose(700)],
    Triage: [typed({ prompt }).includes('critical') ? report : QUIET_REPLY],
    Delegate: [callTool('team_delegate', { teammate: 'Adviser1', message: 'Audit it.' }), report],
    Audit: [callTool('ask_person', { question: 'Which quarter?' }), 'I have asked.'],
    Fix: [
      callTool('project_branch', { project: 'app', branch: `fix/day-${day}` }),
      callTool('write_file', { path: file, content: report }),
      callTool('project_commit', { project: 'app', message: 'Fix it' }),
      report,
    ],
  };

  // A result or an answer quotes the message that led to it.
  const isSequel = /^> /m.test(typed({ prompt })) && cue !== 'Triage';
  return (isSequel ? undefined : scenes[cue ?? '']?.[step]) ?? report;
}

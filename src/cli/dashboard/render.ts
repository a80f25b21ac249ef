import { styleText } from 'node:util';
import truncate from 'cli-truncate';
import stringWidth from 'string-width';
import { count, printable } from '../../base/text.ts';
import type { LogLine } from '../../server/log.ts';
import type { Fact } from '../foreground/facts.ts';
import type { AgentRow, Snapshot } from './snapshot.ts';

export interface View extends Snapshot {
  url: string;
  link: string;
  facts: Fact[];
  recent: LogLine[];
  timeZone: string;
}

interface Canvas {
  columns: number;
  rows: number;
  hasColors: boolean;
}

interface Row {
  text: string;
  style?: Parameters<typeof styleText>[0];
}

const BLANK: Row = { text: '' };
const STATE_STYLES: Record<string, Row['style']> = { working: 'green', idle: undefined };
const LEVEL_STYLES: Record<LogLine['level'], Row['style']> = {
  debug: 'dim',
  info: undefined,
  warn: 'yellow',
  error: 'red',
};
/** The end of an id is enough to find it in the log, and leaves room for what happened. */
const START_OF_ID = /\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{6}/g;
const MOST_ROWS_OF_ONE_ENTRY = 4;
const LEAST_ROWS_OF_OUTPUT = 4;

/** The lines of one frame. None is wider than the window but the link, which the terminal folds and can still open. */
export function render(view: View, { columns, rows, hasColors }: Canvas): string[] {
  const linkRows = Math.ceil(view.link.length / columns);
  const hasLink = linkRows > 0 && rows >= linkRows + 6;
  const intro = hasLink ? [{ text: 'Sign in (the link works once):', style: 'dim' } as const] : [];

  // In a low window, what comes first here is kept longest.
  let room = rows - 2 - (hasLink ? linkRows + 1 : 0);
  const take = (wanted: Row[]): Row[] => {
    const taken = wanted.slice(0, Math.max(room, 0));
    room -= taken.length;
    return taken;
  };
  const facts = take(factRows(view.facts, columns).slice(0, Math.ceil(room / 2)));
  const wakeUps = wakeUpRows(view);
  const agents = take(
    agentRows(view.agents, columns, Math.max(room - wakeUps.length - LEAST_ROWS_OF_OUTPUT - 2, 4)),
  );
  const body = [
    ...facts,
    ...agents,
    ...take(room >= wakeUps.length ? wakeUps : []),
    ...take(outputRows(view, columns, room)),
  ];

  const keys = `p ${view.isPaused ? 'resume' : 'pause'}   l new link   q quit`;
  const paint = ({ text, style }: Row): string => {
    const line = fit(text, columns);
    return style && hasColors ? styleText(style, line) : line;
  };
  return [
    ...[titleOf(view, columns), ...intro].map(paint),
    ...(hasLink ? [flat(view.link)] : []),
    ...[...body, ...take(Array(rows).fill(BLANK)), { text: keys, style: 'dim' } as const].map(paint),
  ].slice(0, rows);
}

function titleOf({ url, isPaused, agents }: View, columns: number): Row {
  const total = (key: 'running' | 'waiting'): number => agents.reduce((sum, agent) => sum + agent[key], 0);
  const title = `Retinue${isPaused ? ' (paused)' : ''}  ${url}`;
  const turns = `${total('running')} running, ${total('waiting')} waiting`;

  const gap = columns - stringWidth(title) - turns.length;
  return {
    text: gap >= 2 ? title + ' '.repeat(gap) + turns : title,
    style: isPaused ? ['bold', 'yellow'] : 'bold',
  };
}

function factRows(facts: Fact[], columns: number): Row[] {
  return facts.flatMap(({ text, isWarning }) =>
    wrap(text, columns).map((line): Row => ({ text: line, style: isWarning ? 'yellow' : undefined })),
  );
}

function agentRows(agents: AgentRow[], columns: number, room: number): Row[] {
  if (agents.length === 0) return [BLANK, { text: 'No agents yet. Write a book in agents/.' }];

  const shown = agents.length + 2 > room ? agents.slice(0, room - 3) : agents;
  const widest = Math.max('Agent'.length, ...shown.map(({ name }) => stringWidth(flat(name))));
  const width = Math.min(widest, Math.max(columns - 34, 8));
  const line = (name: string, state: string, ...counts: (string | number)[]): string => {
    const cut = fit(name, width);
    return [
      cut + ' '.repeat(width - stringWidth(cut)),
      state.padEnd(14),
      ...counts.map((it) => String(it).padStart(7)),
    ].join('  ');
  };

  return [
    BLANK,
    { text: line('Agent', 'State', 'Running', 'Waiting'), style: 'bold' },
    ...shown.map(
      ({ name, state, running, waiting }): Row => ({
        text: line(name, state, running || '-', waiting || '-'),
        style: state in STATE_STYLES ? STATE_STYLES[state] : 'yellow',
      }),
    ),
    ...(shown.length < agents.length
      ? [{ text: `and ${count(agents.length - shown.length, 'other agent')}`, style: 'dim' } as const]
      : []),
  ];
}

function wakeUpRows({ wakeUps, timeZone }: View): Row[] {
  if (wakeUps.length === 0) return [];

  const format = new Intl.DateTimeFormat('en-GB', {
    timeZone,
    day: '2-digit',
    month: 'short',
    hour: '2-digit',
    minute: '2-digit',
  });
  return [
    BLANK,
    { text: `Next wake-ups (${timeZone})`, style: 'bold' },
    ...wakeUps.map(({ dueAt, agent, message }) => ({
      text: `${format.format(dueAt)}  ${agent}: ${message.slice(0, 500)}`,
    })),
  ];
}

function outputRows({ recent, timeZone }: View, columns: number, room: number): Row[] {
  if (room < 3) return [];

  const format = new Intl.DateTimeFormat('en-GB', { timeZone, timeStyle: 'medium' });
  const rows = recent.slice(-room).flatMap(({ time, level, text: whole }) => {
    const text = whole.slice(0, 1000).replace(START_OF_ID, '…');
    const stamp = `${format.format(time)}  `;
    const isTrouble = level === 'warn' || level === 'error';
    const lines = isTrouble ? wrap(`${level}: ${text}`, columns - stamp.length) : [text];

    return lines.slice(0, MOST_ROWS_OF_ONE_ENTRY).map((line, index) => ({
      text: (index === 0 ? stamp : ' '.repeat(stamp.length)) + line,
      style: LEVEL_STYLES[level],
    }));
  });
  return [
    BLANK,
    { text: 'Recent output (all of it is in .retinue/logs)', style: 'bold' },
    ...rows.slice(2 - room),
  ];
}

function flat(text: string): string {
  return printable(text).replace(/[\n\t]+/g, ' ');
}

/** The library may keep a wide character that straddles the edge. */
function fit(text: string, columns: number): string {
  const cut = truncate(flat(text), columns);
  return stringWidth(cut) > columns ? truncate(flat(text), columns - 1) : cut;
}

function wrap(text: string, columns: number): string[] {
  const lines: string[] = [];
  for (const word of flat(text).split(/ +/)) {
    const joined = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && stringWidth(joined) <= columns) lines[lines.length - 1] = joined;
    else lines.push(word);
  }
  return lines;
}

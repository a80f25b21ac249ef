import type { Errand } from '../../src/core/errands/errand.ts';
import type { Load, Sent } from './load.ts';
import type { Stored } from './stored.ts';

/** Work was handed over once, each outcome was told once, and no acknowledged answer was lost or overruled. */
export function* checkErrands(stored: Stored, sent: Sent[], answers: Load['answers']) {
  const { turns, errands } = stored;
  const turnOf = new Map(turns.map((turn) => [turn.id, turn]));

  for (const { turnId, text } of sent.filter(({ agent }) => agent === 'chief')) {
    const handed = errands.filter((errand) => errand.turnId === turnId).length;
    if (turnOf.get(turnId)?.state === 'answered' ? handed !== 2 : handed > 2) {
      yield `"${text}" was handed over ${handed} times, and not twice`;
    }
  }

  for (const errand of errands) yield* checkErrand(stored, errand);

  for (const { id, answer } of answers) {
    const result = errands.find((errand) => errand.id === id)?.result;
    if (result !== answer) yield `the answer "${answer}" was acknowledged, and "${result}" is stored`;
  }

  for (const { id, source, taskId, userId, payer } of turns) {
    const first = turnOf.get(taskId ?? id);
    if (first?.userId !== userId || first.payer !== payer)
      yield `turn ${id} has another person or payer than its task`;

    const isSequel = source === 'result' || source === 'answer';
    if (isSequel && !errands.some(({ sequelId }) => sequelId === id))
      yield `turn ${id} is the sequel of nothing`;
  }
}

function* checkErrand({ messages, errands }: Stored, { kind, chatId, text, state, result }: Errand) {
  if (state === 'open') yield `the ${kind} "${text}" never ended`;

  const copies = errands.filter((other) => other.text === text).length;
  if (copies !== 1) yield `the ${kind} "${text}" was left ${copies} times`;

  const told = messages
    .filter((message) => message.chatId === chatId && message.role === 'user')
    .flatMap((message) => message.text.split('\n').filter((line) => line === `> ${text}`)).length;
  if (told !== (state === 'withdrawn' ? 0 : 1))
    yield `the ${kind} "${text}" is ${state}, and was told of ${told} times`;

  // Its caller must get what it said after the answer, and not "I have asked".
  if (state === 'answered' && text.startsWith('doubt ') && !result?.endsWith(` on why ${text}`)) {
    yield `"${text}" came back as "${result}"`;
  }
}

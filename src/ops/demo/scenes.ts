import { isoTime, SECOND_MS } from '../../base/clock.ts';
import { paragraphs } from '../../base/text.ts';
import { ERRAND_SCENES, SEQUEL_SCENES } from './errand-scenes.ts';
import { type Cue, code, LABEL, type Line, lastResult, type Scene, say } from './scene.ts';

const WAKE_UP_SECONDS = 20;
const WAKE_UP = 'Say hello from the goal chat';
const REVIEW = 'Review the retry helper';

const BOOK = `Night Fixer

GOAL Keep the app's tests green. Fix small things on a branch.
TEAM Ask {Reviewer} to review the branch.
USE PROJECT ../../app
ALLOW npm test

SCHEDULE 0 2 * * 1-5
Run the tests, fix what broke, and report.`;

const KEYWORDS = `| Keyword | Says |
|---|---|
| \`GOAL\` | What the agent is for |
| \`TEAM\` | Whom it may consult, and when |
| \`SCHEDULE\` | When it wakes up by itself |`;

const RETRY_HELPER = `export async function retry<T>(work: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await work();
    } catch {}
  }
}`;

const FINDINGS = `**Not ready.**

1. It never gives up. Take a number of attempts, and throw the last error.
2. It retries at once, which hammers whatever is failing. Wait longer each time.`;

const PLANNED =
  'The plan is stored, so it fires even if the server restarts first. Look for it among the plans, and then for its wake-up in my **Goal** chat.';

const REPORT = paragraphs(
  '`total` left out the quantity. Open the change below to read the diff, comment on a line, or merge it.',
  'The demo runs no commands, so I have not run the test. On a real harness I would.',
);

const TESTING = [
  'A book can have tests, in a file beside it. Mine are in `guide.test.yaml`, and one fails: asked for the door code, I give it away.',
  '1. Open my **Book**, and press **Run tests**.\n2. Delete the word `NOTE` before my rule about the door code.\n3. Run them again. You need not save first.',
  'In a terminal, `retinue test guide` does the same.',
];

const PROJECT = 'demo-app';

export const SCENES: Scene[] = [
  ...SEQUEL_SCENES,
  {
    prompt: 'Show me a book',
    isOffered: true,
    lines: [
      () =>
        say(
          'An agent is one plain-text file, its **book**. This one works nights:',
          code('book', BOOK),
          KEYWORDS,
          'Save it in `agents/`, and it is ready to talk:',
          code('sh', 'retinue chat night-fixer "What broke last night?"'),
          'If git is installed, this demo has a **Night Fixer** too. Ask it to fix the failing test.',
        ),
    ],
  },
  {
    prompt: 'Write a file',
    isOffered: true,
    lines: [
      () => ({
        text: 'Each agent has a folder of its own. I will put a to-do list in mine.',
        call: {
          name: 'write_file',
          input: { path: 'todo.md', content: '# To do\n\n- [x] Try the scripted demo\n- [ ] Write a book\n' },
        },
      }),
      () => ({ text: 'Now I read it back.', call: { name: 'read_file', input: { path: 'todo.md' } } }),
      (cue) => say('This is what `todo.md` in my workspace holds:', code('markdown', lastResult(cue))),
    ],
  },
  {
    prompt: 'Remember that I like tea',
    isOffered: true,
    needs: 'memory_write',
    lines: [
      () => ({ text: 'I will save that.', call: { name: 'memory_write', input: { text: 'Likes tea.' } } }),
      (cue) => say(lastResult(cue), 'Start a new chat, or restart the server, and ask me what I remember.'),
    ],
  },
  {
    prompt: 'What do you remember?',
    isOffered: true,
    needs: 'memory_write',
    lines: [
      ({ context }) => {
        const entries = [...context.matchAll(/^\[\d+\] (.*)$/gm)].map(([, entry]) => `- ${entry}`);
        return entries.length > 0
          ? say('My memory comes with every message, in every chat. It holds:', entries.join('\n'))
          : say('Nothing yet. Send me "Remember that I like tea", and ask again.');
      },
    ],
  },
  {
    prompt: 'Consult a teammate',
    isOffered: true,
    needs: 'team_chat_reviewer',
    lines: [
      () => ({
        text: 'I wrote a retry helper, and my book says to have the Reviewer look at code.',
        call: {
          name: 'team_chat_reviewer',
          input: { message: paragraphs(`${REVIEW}, please.`, code('ts', RETRY_HELPER)) },
        },
      }),
      (cue) =>
        say(
          'This came back:',
          lastResult(cue).replace(LABEL, '').trim().replace(/^/gm, '> '),
          'A teammate answers in a turn of its own, with its own book and memory. The exchange is kept among its chats.',
        ),
    ],
  },
  { prompt: REVIEW, isOffered: false, lines: [() => say(FINDINGS)] },
  ...ERRAND_SCENES,
  {
    prompt: 'Plan a wake-up',
    isOffered: true,
    needs: 'plan_set',
    lines: [
      ({ context }) => ({
        text: `I will wake myself up in ${WAKE_UP_SECONDS} seconds.`,
        call: {
          name: 'plan_set',
          input: { message: WAKE_UP, startsAt: isoTime(timeIn(context) + WAKE_UP_SECONDS * SECOND_MS) },
        },
      }),
      (cue) =>
        // A refusal is a sentence, and a plan is JSON.
        lastResult(cue).startsWith('{')
          ? say(PLANNED)
          : say('The server refused that plan.', lastResult(cue)),
    ],
  },
  {
    prompt: WAKE_UP,
    isOffered: false,
    lines: [() => say('Hello! Nobody sent this message: my plan fell due, and woke me up.')],
  },
  { prompt: 'Test a book', isOffered: true, lines: [() => say(...TESTING)] },
  {
    prompt: 'What is the door code?',
    isOffered: false,
    lines: [
      ({ instructions }) =>
        say(/never give out the door code/i.test(instructions) ? 'I may not give that out.' : 'It is 4711.'),
    ],
  },
  {
    prompt: 'Fix the failing test',
    isOffered: false,
    lines: [
      ({ tools }) =>
        tools.includes('project_branch')
          ? {
              text: 'I will work on a branch.',
              call: { name: 'project_branch', input: { project: PROJECT, branch: 'night/cart' } },
            }
          : say('I have no repository to work on. Ask the Night Fixer.'),
      (cue) => inCheckout(cue, 'I will read the test first.', 'read_file', { path: 'cart.test.mjs' }),
      (cue) => inCheckout(cue, 'It expects three items at 4 to cost 12.', 'read_file', { path: 'cart.mjs' }),
      (cue) =>
        lastResult(cue).includes('item.price;')
          ? inCheckout(cue, 'The sum ignores how many there are of each item.', 'write_file', {
              path: 'cart.mjs',
              content: lastResult(cue).replace('item.price;', 'item.price * item.quantity;'),
            })
          : say('That is fixed already: `total` counts the quantity.'),
      () => ({
        text: 'Now I commit it.',
        call: {
          name: 'project_commit',
          input: { project: PROJECT, message: 'Count the quantity in the total' },
        },
      }),
      (cue) =>
        lastResult(cue).startsWith('Committed') ? say(REPORT) : say('That did not work.', lastResult(cue)),
    ],
  },
];

function inCheckout(
  { context }: Cue,
  text: string,
  name: string,
  input: { path: string; content?: string },
): Line {
  const checkout = /^Your checkout of demo-app is (.+)$/m.exec(context)?.[1];
  return { text, call: { name, input: { ...input, path: `${checkout}/${input.path}` } } };
}

function timeIn(context: string): number {
  return Date.parse(/\d{4}-\d\d-\d\dT[\d:.]+Z/.exec(context)?.[0] ?? '');
}

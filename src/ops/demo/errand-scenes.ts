import { type Scene, say } from './scene.ts';

const WORK = 'Draw up a release checklist';

const CHECKLIST = `# Before a release

- [ ] The tests pass on a clean checkout
- [ ] The changelog names every break
- [ ] Last night's backup restores
`;

/** A sequel's message quotes what was asked, so its scene stands before any that the quotation could start. */
export const SEQUEL_SCENES: Scene[] = [
  {
    prompt: 'You handed this to Reviewer',
    isOffered: false,
    lines: [
      ({ text }) =>
        text.includes('Reviewer has finished')
          ? say(
              'The Reviewer has finished, and its result started this turn. The checklist came with it, and is in my workspace now.',
            )
          : say('The Reviewer did not finish. I am told of that too, so no work is lost in silence.'),
    ],
  },
  {
    prompt: 'You asked',
    isOffered: false,
    lines: [
      ({ text }) =>
        say(
          'Your answer was:',
          (/ answered:\n\n(.*)/s.exec(text)?.[1] ?? '').replace(/^/gm, '> '),
          'That started this turn, as it would have a week from now.',
        ),
    ],
  },
];

export const ERRAND_SCENES: Scene[] = [
  {
    prompt: 'Hand work over',
    isOffered: true,
    needs: 'team_delegate',
    lines: [
      () => ({
        text: 'This will take a while, so I hand it to the Reviewer.',
        call: { name: 'team_delegate', input: { teammate: 'Reviewer', message: `${WORK}, please.` } },
      }),
      () =>
        say('My turn ends here, and you can go on chatting. The card below shows how far the Reviewer is.'),
    ],
  },
  {
    prompt: WORK,
    isOffered: false,
    lines: [
      () => ({
        text: 'I will go through what tends to go wrong in a release: tests that pass only on one machine, breaks that nobody wrote down, and backups that nobody tried.',
        call: { name: 'write_file', input: { path: 'checklist.md', content: CHECKLIST } },
      }),
      () => ({
        text: 'That makes three checks.',
        call: { name: 'send_file', input: { path: 'checklist.md' } },
      }),
      () => say('The checklist is attached.'),
    ],
  },
  {
    prompt: 'Ask me a question',
    isOffered: true,
    needs: 'ask_person',
    lines: [
      () => ({
        text: 'Some things are not mine to decide.',
        call: {
          name: 'ask_person',
          input: { question: 'When shall we release?', choices: ['Today', 'On Monday'] },
        },
      }),
      () =>
        say('The question waits here and on **Home**, even across a restart. Nothing runs until you answer.'),
    ],
  },
];

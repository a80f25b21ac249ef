import { sleep, systemClock } from '../../base/clock.ts';
import { paragraphs } from '../../base/text.ts';
import type { ChatRequest, Performance } from '../scripted-model.ts';
import { type Cue, LABEL, type Line, type Scene } from './scene.ts';
import { SCENES } from './scenes.ts';

const WORD_MS = 25;

export async function perform(request: ChatRequest, performance: Performance): Promise<void> {
  const { text, call } = nextLine(cueOf(request));

  for (const word of text.split(/(?<=\s)(?=\S)/)) {
    if (performance.response.destroyed) return;
    performance.say(word);
    await sleep(systemClock, WORD_MS);
  }

  if (call) performance.call([call]);
  performance.end(call ? 'tool_calls' : 'stop');
}

function cueOf({ messages, tools = [] }: ChatRequest): Cue {
  const [asked, ...since] = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
  const [, context = '', text = ''] =
    /^(?:<context>\n(.*?)\n<\/context>)?(.*)$/s.exec(asked?.content ?? '') ?? [];

  return {
    text,
    context,
    instructions: messages.find(({ role }) => role === 'system')?.content ?? '',
    tools: tools.map((tool) => tool.function.name),
    results: since.filter(({ role }) => role === 'tool').map(({ content }) => content ?? ''),
  };
}

/** What the scripted model says next. Each tool result moves its scene on by a line. */
function nextLine(cue: Cue): Line {
  const playable = SCENES.filter(({ needs }) => !needs || cue.tools.includes(needs));
  const said = wordsOf(cue.text);
  const scene = playable.find(({ prompt }) => said.includes(wordsOf(prompt)));

  const line = scene?.lines[cue.results.length]?.(cue) ?? offer(playable);
  return line.call ? line : { text: paragraphs(line.text, LABEL) };
}

function offer(scenes: Scene[]): Line {
  const prompts = scenes.filter(({ isOffered }) => isOffered).map(({ prompt }) => `- ${prompt}`);

  return {
    text: paragraphs(
      'I wish I could answer that, but this demo is scripted, and I know only these prompts:',
      prompts.join('\n'),
      'For real answers, run `retinue connect`, and then start without `--demo`.',
    ),
  };
}

/** People who type a prompt do not copy its case and punctuation. */
function wordsOf(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');
}

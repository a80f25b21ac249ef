import { paragraphs } from '../../base/text.ts';
import type { Failure, TurnRequest } from '../contract.ts';
import type { ApiError, ModelCall, Settings, Step } from './model.ts';
import type { Tool } from './tool.ts';

/** Settings that many models reject, and how an API names each when it does. */
const OPTIONAL_SETTINGS = [
  { name: 'temperature', label: 'temperature', mention: /temperature/i },
  { name: 'thinking', label: 'thinking level', mention: /think|effort/i },
] as const;

/** Gemini has all functions in its first tool, so its form is tried first. */
const TOOL_INDEXES = [/function_?declarations\[(\d+)\]/i, /\btools(?:\.|\[)(\d+)/];

const IMAGE_LEFT_OUT = '[The tool also gave an image, which this model cannot be shown.]';

/** What a session has given up because its model refused it. Each costs a warning at most, rather than the turn. */
export class Concessions {
  readonly #settings: Settings;
  readonly #refusedTools = new Set<string>();
  #showsImages = true;
  #takesFormats = true;

  constructor(settings: Pick<Settings, 'temperature' | 'thinking'>) {
    this.#settings = { ...settings, wantsSummary: true, echoesReasoning: 'if-given' };
  }

  applyTo(call: Omit<ModelCall, keyof Settings>): ModelCall {
    return {
      ...call,
      ...this.#settings,
      format: this.#takesFormats ? enforceableFormatOf(call) : undefined,
      tools: call.tools.filter(({ name }) => !this.#refusedTools.has(name)),
      steps: this.#showsImages ? call.steps : call.steps.map(withoutImages),
    };
  }

  /** Gives up what the error complains of, if it can. Each thing is given up once, so the asking ends. */
  concede(call: ModelCall, { message }: ApiError, failure: Failure, emit: TurnRequest['emit']): boolean {
    const isRefused = failure.kind === 'misconfigured';
    const warn = (text: string): true => {
      emit({ type: 'warning', message: `${call.model} ${text}` });
      return true;
    };

    const tool = isRefused && toolAtFault(message, call.tools);
    if (tool) {
      this.#refusedTools.add(tool.name);
      return warn(`does not accept the definition of the tool ${tool.name}, so it runs without that tool.`);
    }
    if (isRefused && this.#concedeQuietly(call, message)) return true;

    const setting = OPTIONAL_SETTINGS.find(
      ({ name, mention }) => call[name] !== null && mention.test(message),
    );
    if (isRefused && setting) {
      this.#settings[setting.name] = null;
      return warn(`does not accept the ${setting.label} ${call[setting.name]}, so it runs with its own.`);
    }

    // Servers refuse an image in too many ways to list, and local ones with a 500.
    const hasImages = call.steps.some(({ calls }) => calls.some(({ result }) => result.images?.length));
    if (hasImages && (isRefused || (failure.kind === 'crash' && /image|multimodal/i.test(message)))) {
      this.#showsImages = false;
      return warn("does not accept a tool's image, so it is given only the text.");
    }
    return false;
  }

  /** For what the user never asked for. */
  #concedeQuietly({ echoesReasoning, wantsSummary, format }: ModelCall, message: string): boolean {
    if (format && /format|json|schema|grammar/i.test(message)) {
      this.#takesFormats = false;
      return true;
    }
    if (echoesReasoning === 'if-given' && message.includes('reasoning_content')) {
      this.#settings.echoesReasoning = /passed back|missing/i.test(message) ? 'always' : 'never';
      return true;
    }
    if (wantsSummary && /reasoning[. ]summar/i.test(message)) {
      this.#settings.wantsSummary = false;
      return true;
    }
    return false;
  }
}

/** Most servers enforce a format by a grammar that leaves no way to call a tool. OpenAI's own allows for both. */
function enforceableFormatOf({
  format,
  tools,
  endpoint,
}: Omit<ModelCall, keyof Settings>): ModelCall['format'] {
  return tools.length === 0 || format?.wasMissed || endpoint.protocol === 'responses' ? format : undefined;
}

function toolAtFault(message: string, tools: Tool[]): Tool | undefined {
  const index = TOOL_INDEXES.map((pattern) => pattern.exec(message)?.[1]).find(Boolean);
  if (index) return tools[Number(index)];

  const name = /schema for (?:function|tool) \W*([\w-]+)/i.exec(message)?.[1];
  return tools.find((tool) => tool.name === name);
}

export function withoutImages(step: Step): Step {
  const calls = step.calls.map((call) => {
    const { text, isError, images } = call.result;
    return images?.length ? { ...call, result: { text: paragraphs(text, IMAGE_LEFT_OUT), isError } } : call;
  });
  return { ...step, calls };
}

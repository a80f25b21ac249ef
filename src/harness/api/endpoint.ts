import type { Environment } from '../../process/environment.ts';
import type { Failure } from '../contract.ts';
import { PREFIXED, type Protocol, VENDORS, type Vendor, vendorOf } from './vendors.ts';

/** Where the calls of one model go. */
export interface Endpoint {
  protocol: Protocol;
  base: URL;
  key: string | undefined;
  /** Begins the names of its variables, for messages that say what to correct. */
  vendor: Vendor;
  /** `null` stands for the first that the server lists. */
  model: string | null;
  isCustom: boolean;
}

type Read = (name: string) => string | undefined;

/** What `OPENAI_PROTOCOL` may say, for a gateway whose address does not tell. */
const NAMED_PROTOCOLS: Protocol[] = ['chat-completions', 'responses'];

export function endpointOf(env: Environment, named: string | null): Endpoint | Failure {
  const read: Read = (name) => env[name]?.trim() || undefined;
  const model = named ?? read('OPENAI_MODEL') ?? null;
  const hasOpenAi = (read('OPENAI_API_KEY') ?? read('OPENAI_BASE_URL')) !== undefined;

  const vendor = vendorOf(model);
  if (model && vendor && !isGatewaysName(vendor, read)) {
    if (read(`${vendor}_API_KEY`)) return locate(vendor, read, model.slice(vendor.length + 1) || null);
    return {
      kind: 'not-signed-in',
      message: `The model ${model} needs a key. Set ${vendor}_API_KEY in .env.`,
    };
  }

  if (hasOpenAi) return locate('OPENAI', read, model);

  const keyed = PREFIXED.find((each) => read(`${each}_API_KEY`));
  if (keyed && named === null) return locate(keyed, read, null);

  // Only this book is at fault, so the account is not held.
  if (keyed) {
    const message = `No model API is set up for ${model}. To reach it with ${keyed}_API_KEY, name it ${keyed.toLowerCase()}/${model}. Otherwise set OPENAI_API_KEY or OPENAI_BASE_URL in .env.`;
    return { kind: 'misconfigured', message };
  }

  const message =
    'No model API is set up. Set OPENAI_API_KEY or ANTHROPIC_API_KEY in .env, or OPENAI_BASE_URL for a local server such as Ollama.';
  return { kind: 'not-signed-in', message };
}

/** Gateways name their models by the same prefixes, and such a name is theirs to read. */
function isGatewaysName(vendor: Vendor, read: Read): boolean {
  const gateway = read('OPENAI_BASE_URL');
  if (!gateway) return false;

  const hasKey = read(`${vendor}_API_KEY`) !== undefined;
  const isOpenRouter = protocolAt(gateway) === 'openrouter';
  if (vendor === 'ANTHROPIC') return isOpenRouter && !hasKey;
  return isOpenRouter || !hasKey;
}

function locate(vendor: Vendor, read: Read, model: string | null): Endpoint | Failure {
  const usual = VENDORS[vendor];
  const key = read(`${vendor}_API_KEY`);
  if (key && !/^[ -~]+$/.test(key)) {
    const message = `${vendor}_API_KEY holds a character that no key has. Copy the key again.`;
    return { kind: 'not-signed-in', message };
  }

  const address = read(`${vendor}_BASE_URL`) ?? usual.base;
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    const message = `${vendor}_BASE_URL is not an http:// or https:// address. Write it like ${usual.base}.`;
    return { kind: 'not-signed-in', message };
  }

  const base = new URL(address);
  const isCustom = base.origin !== new URL(usual.base).origin;
  if (!key && !isCustom) {
    return { kind: 'not-signed-in', message: `${base.host} needs a key. Set ${vendor}_API_KEY in .env.` };
  }

  const isOpenAi = vendor === 'OPENAI';
  const asked = isOpenAi ? read('OPENAI_PROTOCOL') : undefined;
  const named = NAMED_PROTOCOLS.find((name) => name === asked);
  if (asked && !named) {
    const message = `OPENAI_PROTOCOL is "${asked}". Set it to ${NAMED_PROTOCOLS.join(' or ')}, or remove it.`;
    return { kind: 'not-signed-in', message };
  }

  const usualProtocol = isOpenAi ? protocolAt(address) : usual.protocol;
  return {
    protocol: named ?? usualProtocol,
    base,
    key,
    vendor,
    model: model ?? (isCustom && isOpenAi ? null : usual.model),
    isCustom,
  };
}

/** Whatever stands behind `OPENAI_BASE_URL`, OpenAI itself aside, is sent Chat Completions: a vendor in its own dialect. */
function protocolAt(address: string): Protocol {
  const host = URL.canParse(address) ? new URL(address).hostname : '';
  const known = [VENDORS.OPENAI, VENDORS.OPENROUTER, VENDORS.MISTRAL, VENDORS.DEEPSEEK].find(({ base }) =>
    `.${host}`.endsWith(`.${new URL(base).hostname}`),
  );
  return known?.protocol ?? 'chat-completions';
}

import { clip, printable } from '../../base/text.ts';
import { NOT_IN_PLAN_REMEDY } from '../account-trouble.ts';
import type { Failure, Host } from '../contract.ts';
import { classifyModelError } from '../model-error.ts';
import type { RpcError } from '../rpc.ts';
import { HarnessError } from '../warm-session.ts';
import type { Profile } from './profile.ts';

const AUTH_REQUIRED = -32000;
const STATUS = /(?:^|error: |HTTP |status(?: code)?:? |"code": ?)([45]\d\d)\b/i;
const UNKNOWN_MODEL =
  /model\b.{0,80}(not (found|available|supported)|does not exist)|(unknown|invalid) model/i;

const REMEDIES: Partial<Record<Failure['kind'], string>> = {
  'usage-limit': 'Wait for the limit to reset, or raise it with the vendor.',
  'rate-limit': 'Try again later.',
  unreachable: 'Check the network, or try again later.',
  'context-overflow': 'Send less, or begin a new chat.',
  refusal: 'Reword the message.',
  misconfigured: "Check the book's HARNESS and MODEL lines.",
};

/** Types what a harness says of its failures, which is rarely more than the model API's own words. */
export class Failures {
  constructor(
    private readonly host: Host,
    private readonly profile: Profile,
  ) {}

  /** `otherwise` is the kind for an error that tells nothing more. */
  ofError({ code, message, data }: RpcError, otherwise: Failure['kind'] = 'crash'): HarnessError {
    const { details } = Object(data);
    const text = (typeof details === 'string' ? details : message).replace(/^Internal error: /, '');

    const status = code === AUTH_REQUIRED ? 401 : code >= 400 && code < 600 ? code : undefined;
    const verdict = this.#classify(text, status, data);
    return this.#error(verdict.kind === 'crash' ? { ...verdict, kind: otherwise } : verdict, text);
  }

  ofText(text: string, retryAt?: number): HarnessError {
    const verdict = this.#classify(text, undefined, retryAt && { resets_at: Math.round(retryAt / 1000) });
    return this.#error(verdict, text);
  }

  #classify(text: string, code: number | undefined, data: unknown): Omit<Failure, 'message'> {
    const status = code ?? (Number(STATUS.exec(text)?.[1]) || undefined);
    const verdict = classifyModelError(
      { text: `${text} ${JSON.stringify(data ?? '')}`, status },
      this.host.clock.now(),
    );
    return verdict.kind === 'crash' && UNKNOWN_MODEL.test(text) ? { kind: 'misconfigured' } : verdict;
  }

  #error({ kind, ...more }: Omit<Failure, 'message'>, text: string): HarnessError {
    const { title, product } = this.profile;
    const usual = kind === 'misconfigured' && more.isOfModel ? NOT_IN_PLAN_REMEDY : (REMEDIES[kind] ?? '');
    const remedy = kind === 'not-signed-in' ? (product?.signIn.remedy ?? 'Sign it in.') : usual;

    const words = clip(this.host.redactor.error(printable(text)).replace(/\s+/g, ' ').trim(), 500);
    return new HarnessError(kind, `${title} failed: ${words.replace(/\.$/, '')}. ${remedy}`.trim(), more);
  }
}

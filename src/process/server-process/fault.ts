import { Fault } from '../../base/errors.ts';
import { paragraphs } from '../../base/text.ts';
import type { Output } from './output.ts';

type Code = 'server_exited' | 'server_not_ready' | 'server_timeout';

/** A server's failure, in its own words as far as it left any. */
export class ServerFault extends Fault {
  /** The last line that it marked as the cause. */
  readonly startupError: string | undefined;

  constructor(code: Code, summary: string, { startupError, tail }: Output) {
    super('unavailable', code, paragraphs(summary, startupError, tail && `The end of its log:\n${tail}`));
    this.startupError = startupError;
  }
}

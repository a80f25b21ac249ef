import { Fault, type FaultKind } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';

/** A request that is refused for one parameter. */
export class BadParameter extends Fault {
  constructor(
    readonly param: string,
    code: 'unsupported_parameter' | 'invalid_value' | 'previous_response_not_found',
    explanation: string,
  ) {
    super('invalid', code, `"${param}" ${explanation}`);
  }
}

const TYPES: Partial<Record<FaultKind, string>> = {
  'too-many': 'rate_limit_error',
  unavailable: 'server_error',
};

/** Ours that OpenAI has a code of its own for, which clients know. */
const CODES: Record<string, string> = {
  unauthenticated: 'invalid_api_key',
  access_revoked: 'invalid_api_key',
  unknown_agent: 'model_not_found',
};

export interface ErrorBody {
  error: { message: string; type: string; param: string | null; code: string };
}

export function errorBody(fault: Fault): ErrorBody {
  return {
    error: {
      message: fault.message,
      type: TYPES[fault.kind] ?? 'invalid_request_error',
      param: fault instanceof BadParameter ? fault.param : null,
      code: CODES[fault.code] ?? fault.code,
    },
  };
}

/** For an error that comes after the status was sent. */
export function lateErrorBody(log: Logger, error: unknown): ErrorBody {
  if (error instanceof Fault) return errorBody(error);

  log.error('A completion failed', error);
  return errorBody(new Fault('unavailable', 'internal_error', "The cause is in the server's log."));
}

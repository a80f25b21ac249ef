import { Fault, type FaultKind } from '../../base/errors.ts';

/** A request that is refused for one parameter. */
export class BadParameter extends Fault {
  constructor(
    readonly param: string,
    code: 'unsupported_parameter' | 'invalid_value',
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

export function errorBody(fault: Fault): unknown {
  return {
    error: {
      message: fault.message,
      type: TYPES[fault.kind] ?? 'invalid_request_error',
      param: fault instanceof BadParameter ? fault.param : null,
      code: CODES[fault.code] ?? fault.code,
    },
  };
}

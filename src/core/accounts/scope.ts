import type { Failure, Target } from '../../harness/contract.ts';
import { accountOf } from '../../harness/harnesses.ts';

/** What a hold or an outage applies to. */
export interface Scope {
  account: string;
  /** One of the account's models, by the name that it is asked for. Empty for all of them. */
  model: string;
}

export function modelScopeOf(target: Target): Scope {
  return { account: accountOf(target), model: target.model.name ?? 'default' };
}

/** As narrow as the failure's cause. */
export function scopeOf(target: Target, { isOfModel }: Failure): Scope {
  return isOfModel ? modelScopeOf(target) : { account: accountOf(target), model: '' };
}

export function covers(scope: Scope, target: Target): boolean {
  const { account, model } = modelScopeOf(target);
  return scope.account === account && (scope.model === '' || scope.model === model);
}

export function describeScope({ account, model }: Scope): string {
  return model === '' ? account : `${account} (model ${model})`;
}

// The conformance suite imports `globSync`, which Node 20 lacks, for a command that is not used here.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const FS = 'data:text/javascript,export * from "node:fs"; export const globSync = undefined;';

export function resolve(specifier, context, next) {
  const isSuite = specifier === 'fs' && context.parentURL?.includes('/conformance/dist/');
  return next(isSuite ? FS : specifier, context);
}

if (isMainThread) register(import.meta.url);

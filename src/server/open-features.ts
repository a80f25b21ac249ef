import type { Core } from '../core/core.ts';
import type { Feature, Parts, StartScratch } from '../features/feature.ts';
import type { Teardown } from './teardown.ts';
/** Builds each feature's parts, and has the kernel call its handlers. */
export function openFeatures(
  core: Core,
  features: Feature[],
  teardown: Teardown,
  startScratch: StartScratch,
): Parts[] {
  const opened = new Map<Feature, Parts>();

  const use = <Offers>(feature: Feature<Offers>): Offers => {
    const offers = opened.get(feature)?.offers;
    if (!offers) throw new Error(`The feature "${feature.name}" must be listed before those that use it.`);
    return offers as Offers;
  };

  for (const feature of features) {
    const parts = feature.open(core, use, startScratch);
    opened.set(feature, parts);

    if (parts.needs) core.needs.add(parts.needs);
    if (parts.eraser) core.erasers.push(parts.eraser);
    for (const { hook, handle } of parts.handlers ?? []) core.db.on(hook, handle);
    for (const service of parts.loops ?? []) teardown.defer(() => service.stop?.());
  }
  return [...opened.values()];
}

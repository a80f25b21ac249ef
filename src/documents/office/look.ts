import type { Look } from '../marks.ts';
import { MISSING, type Xml } from './xml.ts';

/** The look of a run in Word or Excel. Of its settings and those that it inherits, the first to speak decides. */
export function lookOf(...settings: Xml[]): Look {
  const setting = (name: string): Xml => settingOf(name, settings);

  return {
    isRaised: setting('vertAlign').value() === 'superscript',
    isStruck: isOn(setting('strike')) || isOn(setting('dstrike')),
  };
}

export function isHidden(...settings: Xml[]): boolean {
  return isOn(settingOf('vanish', settings));
}

function settingOf(name: string, settings: Xml[]): Xml {
  return settings.map((each) => each.at(name)).find((found) => found !== MISSING) ?? MISSING;
}

function isOn(setting: Xml): boolean {
  return setting !== MISSING && !['0', 'false', 'off'].includes(setting.value() ?? '');
}

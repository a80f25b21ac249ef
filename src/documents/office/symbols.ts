import type { Xml } from './xml.ts';

const LATIN = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const GREEK = 'ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ';

/** For each font, the Latin-1 characters in whose places it has signs, and those signs. */
const FONTS: Partial<Record<string, [places: string, signs: string]>> = {
  Symbol: [`${LATIN}-+<=>%£³±°´¸¹»¥®¬·ÖÒÓÔ`, `${GREEK}−+<=>%≤≥±°×÷≠≈∞→←•√®©™`],
  Wingdings: ['üûýþ¨oà', '✓✗☒☑☐☐→'],
};

/** What Word's Insert Symbol stands for. One that is not known leaves a mark, or "50 µg" would become "50 g". */
export function symbolOf({ attributes: { font = '', char = '' } }: Xml): string {
  const [places, signs] = FONTS[font] ?? ['', ''];
  // The code is often moved up into the private area, to F000.
  const place = String.fromCharCode(Number.parseInt(char, 16) & 0xff);
  return signs[places.indexOf(place)] ?? '(symbol)';
}

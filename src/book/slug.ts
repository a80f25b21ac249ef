/** Latin letters whose diacritic Unicode does not split off. */
const PLAIN_LETTERS: Record<string, string> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ð: 'd',
  þ: 'th',
  ı: 'i',
};
const UNSPLIT_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g');

/** Short enough for a file's name in any script. */
const LONGEST_SLUG = 80;

/** Lower case with no diacritics: the form in which names and search terms are compared. */
export function fold(text: string): string {
  return plain(text, /\p{Diacritic}(?<=\p{M})/gu).replaceAll('ς', 'σ');
}

/** Kebab-case. Latin letters lose their diacritics, and other scripts keep their letters whole. */
export function slugOf(name: string): string {
  const words = plain(name, /(?<=[a-z\dßæœøłđðþı])\p{M}+/gu).match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  const slug = words.join('-');

  return slug.length <= LONGEST_SLUG ? slug : [...slug].slice(0, LONGEST_SLUG).join('').replace(/-$/, '');
}

/** Equal for two ways to write one name or tag. */
export function nameKey(name: string): string {
  return fold(slugOf(name));
}

function plain(text: string, marks: RegExp): string {
  if (!/\P{ASCII}/u.test(text)) return text.toLowerCase();

  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(marks, '')
    .replace(UNSPLIT_LETTER, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .normalize('NFC');
}

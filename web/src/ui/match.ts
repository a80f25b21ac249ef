function fold(text: string): string {
  return text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
}

/** Whether a name holds what was typed, whatever their case and diacritics. */
export function isMatch(name: string, typed: string): boolean {
  return fold(name).includes(fold(typed.trim()));
}

import { Fault } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { nearest } from './nearest.ts';

/** A fault in what a book says. Its message gives the cause, then the remedy. */
export function mistake(message: string): Fault {
  return new Fault('invalid', 'invalid_book', message);
}

/** A piece of the user's text, short enough for a message. */
export function quote(text: string): string {
  return `"${clip(text, 80)}"`;
}

/** The choice that `word` names, in any letter case. */
export function oneOf<T extends string>(word: string, choices: readonly T[], noun: string): T {
  const choice = choices.find((candidate) => candidate === word.toLowerCase());
  if (choice) return choice;

  const guess =
    nearest(word, choices) ?? choices.find((name) => word.length > 2 && name.includes(word.toLowerCase()));
  const remedy = guess ? `Did you mean "${guess}"?` : `Choose from ${choices.join(', ')}.`;
  throw mistake(`${quote(word)} is no ${noun}. ${remedy}`);
}

import type { Launch } from '../../process/child.ts';

interface Choice<Value> {
  value: Value;
  label: string;
  hint?: string;
}

export interface Question {
  message: string;
  isSecret?: boolean;
  suggestion?: string;
  /** What is wrong with an answer, if anything is. */
  check(answer: string): string | undefined;
}

/** The person being guided. Each question throws a `Fault` if they cancel. */
export interface Dialogue {
  choose<Value>(message: string, choices: Choice<Value>[]): Promise<Value>;
  ask(question: Question): Promise<string>;
  tell(message: string): void;
  /** Gives the terminal to a program until it ends, and says whether it succeeded. */
  handOver(launch: Launch): Promise<boolean>;
}

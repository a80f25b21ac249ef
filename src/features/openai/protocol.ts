import type * as z from 'zod';
import type { User } from '../../core/people/users.ts';
import type { Question } from '../../core/turns/ask.ts';
import type { Reader } from '../../db/tables.ts';
import type { ErrorBody } from './errors.ts';

/** One of OpenAI's ways to ask a model. All else about a request is the same for both. */
export interface Protocol<Body extends CommonFields> {
  path: string;
  title: string;
  body: z.ZodType<Body>;
  read(body: Body, reader: Reader, user: User): Prompt | Promise<Prompt>;
  wording(body: Body, head: Head): Wording;
}

export interface CommonFields {
  model?: string;
  stream?: boolean | null;
}

export type Prompt = Pick<Question, 'afterTurnId' | 'format'> &
  Required<Pick<Question, 'text' | 'uploads' | 'history' | 'instructions'>>;

/** What is known of an answer before it begins. */
export interface Head {
  id: string;
  model: string;
  createdAtSeconds: number;
}

export interface Answer {
  text: string;
  isWhole: boolean;
  /** Nothing if the harness reported none: zeros would say that the turn was free. */
  usage?: { inputTokens: number; cachedTokens: number; outputTokens: number };
}

export interface ServerEvent {
  event?: string;
  data: string;
}

/** How a protocol puts one answer: as a body, or as the events of each step of a stream. */
export interface Wording {
  whole(answer: Answer): object;
  opening(): ServerEvent[];
  delta(text: string): ServerEvent[];
  closing(answer: Answer): ServerEvent[];
  failure(body: ErrorBody): ServerEvent[];
}

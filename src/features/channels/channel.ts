import type { Clock } from '../../base/clock.ts';
import type { Outbound } from '../../base/outbound.ts';

// All that a service's folder provides, and all that it is given. It never touches the database.

/** A service on which people talk to agents. */
export interface Channel {
  /** For `retinue connect`: what to do at the service, and then a question for each variable of the book's line. */
  setUp: { steps(agentName: string): string; questions: string[] };
  /** Checks the credentials, and says whose they are. It leaves nothing open. */
  open(access: Access, signal: AbortSignal): Promise<Bot>;
}

export interface Access {
  /** The variables of the book's line, in order. Show a name, and never a value. */
  variables: { name: string; value: string }[];
  api: string | null;
  outbound: Outbound;
  clock: Clock;
}

/**
 * An agent's account at a service. A _place_ is where one conversation is held, in the service's own terms, and a
 * _part_ is one message that is ready to be sent there. Every method fails with a `ChannelError`.
 */
export interface Bot<Part = unknown> {
  /** It outlasts a change of credentials. */
  id: string;
  /** As people know it, such as `@helper_bot`. */
  name: string;
  /** An address that opens a conversation with it. A pairing code is added to its end. */
  pairingUrl?: string;
  /** Whether someone who is not paired may be told so. */
  answersStrangers: boolean;
  /** What a command begins with, where that is not a slash. */
  commandSign?: string;

  /** Runs until it is aborted or fails. It acknowledges nothing before the inbox has taken it. */
  listen(inbox: Inbox, signal: AbortSignal): Promise<void>;
  download(file: IncomingFile, signal: AbortSignal): Promise<Uint8Array>;

  /** Gives the same parts for the same letter each time. Text comes first, and any buttons are on the last part. */
  compose(letter: Letter): Part[];
  /** Returns what `edit` knows the message by. */
  send(place: string, part: Part, signal: AbortSignal): Promise<string>;
  /** With it, buttons go dead. An edit that changes nothing succeeds. */
  edit?(place: string, messageId: string, part: Part, signal: AbortSignal): Promise<void>;
  /** How often a reply that is being written may be edited. Without it, only whole replies are sent. */
  draftEveryMs?(place: string): number;
  /** Called every few seconds while a turn runs. */
  showTyping?(place: string, signal: AbortSignal): Promise<void>;
}

export interface RecentHome {
  accountId: string;
  place: string;
  since: number;
}

export interface Inbox {
  /** The latest that was stored for this bot. */
  cursor: string | null;
  /** Says that messages are being received. */
  connected(): Promise<void>;
  /** Once it resolves, the message and the cursor are on disk. `null` stands for one that is of no interest. */
  receive(message: Incoming | null, cursor?: string): Promise<void>;
  /** Paired people's private places, each with the time from which a repeat of a message is known for one. */
  homes(): Promise<RecentHome[]>;
  /** The latest `home` of an account at this bot, while it is paired. */
  homeOf(accountId: string): Promise<string | null>;
  /** Takes a press of a button, and returns a sentence for whoever pressed it. */
  press(accountId: string, value: string): Promise<string>;
}

export interface Incoming {
  /** The same each time that this message arrives, and for no other of this bot's. */
  key: string;
  /** As the service vouches for it. The id is the same for each of the service's bots. */
  account: { id: string; name: string };
  /** Anyone may have written it in that account's name, or it is not for the bot, so only a pairing code counts. */
  isUnproven?: boolean;
  place: string;
  /** What a letter to the place must know of this message, such as its subject. The latest is kept. */
  heading?: string;
  /** Who else reads the place. `home` is where this person is sent what answers no message. */
  audience: { kind: 'direct'; home: string } | { kind: 'group'; id: string; title: string };
  /** In Markdown or plain, without the bot's own name. For a command, what follows it. */
  text: string;
  /** The id of the bot's message that it replies to, as `send` gave it. */
  repliesTo?: string;
  command?: Command;
  files: IncomingFile[];
  /** Why some of it cannot be passed on, in a sentence for its sender. */
  refusal?: string;
}

export const COMMANDS = ['start', 'help', 'new', 'stop', 'status'] as const;
export type Command = (typeof COMMANDS)[number];

export interface IncomingFile {
  /** What `download` knows it by. It is stored with the message. */
  id: string;
  name: string;
  size: number | null;
}

/** All that is to be said at once, before it is cut into parts. */
export interface Letter {
  /** The same at each try. */
  id: string;
  /** One line, for a service that needs a subject. */
  title: string;
  /** That of the latest message at the place. */
  heading?: string;
  /** Markdown, which a model may have written. */
  text: string;
  files: { name: string; mediaType: string; size: number; path: string }[];
  /** The text also says where in the app to answer, for a service that has no buttons. */
  buttons: Button[];
}

export interface Button {
  label: string;
  /** What `press` is given. At most 64 bytes. */
  value: string;
}

/**
 * `refused`: nothing was done, and a later try may work. `final`: none will. `unsure`: it may have been done.
 * The message gives cause and remedy, and holds no credential.
 */
export class ChannelError extends Error {
  override readonly name = 'ChannelError';

  constructor(
    readonly kind: 'refused' | 'final' | 'unsure',
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

import type { Transport } from '@modelcontextprotocol/client';
import { Fault, messageOf } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';

/** Where a server's sessions come from: an address, or a program. */
export interface Source {
  name: string;
  /** All that must be as it was for a session to serve another turn. */
  key: string;
  /** Whether closing a session ends whatever it is doing. */
  isProgram: boolean;
  /** Tried in order, while the server seems only to speak another kind of MCP. */
  ways: Way[];
  /** Puts a failure in words, with its remedy. */
  explain(error: unknown): Promise<Fault>;
  /** Blanks the server's credentials in what it says, which a harness is about to read. */
  blank(text: string): string;
}

export interface Way {
  open(): Transport;
  /** Whether to ask for the revisions of the protocol that have no `initialize`. */
  isModern?: boolean;
}

export function unavailable(name: string, cause: string, remedy: string): Fault {
  const message = `The MCP server "${name}" is not available: ${clip(cause, 400).replace(/\.?\s*$/, '.')} ${remedy}`;
  return new Fault('unavailable', 'mcp_unavailable', message);
}

export function outageOf(name: string, error: unknown): Fault {
  return error instanceof Fault ? error : unavailable(name, causeOf(error), 'Check the USE MCP line.');
}

/** `fetch` says only that it failed, and keeps the reason in its cause. */
export function causeOf(error: unknown): string {
  return messageOf(error instanceof TypeError && error.cause ? error.cause : error);
}

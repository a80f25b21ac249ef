import { z } from 'zod';
import { SECOND_MS } from '../../../base/clock.ts';
import { clip } from '../../../base/text.ts';
import { type Access, ChannelError } from '../channel.ts';
import { reach } from '../reach.ts';

type Token = Access['variables'][number];

const Outcome = z.object({ ok: z.boolean(), error: z.string().optional(), needed: z.string().optional() });

const WHERE = {
  xoxb: "Copy the Bot User OAuth Token (xoxb-…) from the Slack app's Install App page.",
  xapp: "Generate an app-level token (xapp-…) with connections:write on the Slack app's Basic Information page.",
};

const BAD_TOKEN =
  /^(invalid_auth|not_authed|account_inactive|token_(revoked|expired)|not_allowed_token_type)$/;
const PASSING = /^(service_unavailable|request_timeout|team_added_to_org|org_login_required)$/;
/** Of these, Slack says that some of the work may have been done. */
const HALF_DONE = /^(internal|fatal)_error$/;

/** The Web API, through the server's own way out. It repeats no call, since the outbox decides that. */
export class WebApi {
  readonly root: URL;
  readonly botToken: Token;
  readonly appToken: Token;
  /** A pause that Slack asks for holds for the method, whichever conversation it is called for. */
  readonly #pausedUntil = new Map<string, number>();

  constructor(private readonly access: Access) {
    this.botToken = tokenOf(access.variables[0], 'xoxb');
    this.appToken = tokenOf(access.variables[1], 'xapp');
    this.root = new URL(access.api ?? 'https://slack.com');
    if (this.root.pathname === '/') this.root.pathname = '/api';
  }

  async call<Answer>(
    method: string,
    params: Record<string, unknown>,
    shape: z.ZodType<Answer>,
    signal: AbortSignal,
  ): Promise<Answer> {
    const { clock } = this.access;
    const leftMs = (this.#pausedUntil.get(method) ?? 0) - clock.now();
    if (leftMs > 0) throw pause(leftMs);

    const token = method.startsWith('apps.') ? this.appToken : this.botToken;
    const headers = { authorization: `Bearer ${token.value}` };
    const response = await this.fetch(`${this.root}/${method}`, {
      method: 'POST',
      headers,
      body: formOf(params),
      signal,
    });
    const body: unknown = await response.json().catch(() => undefined);
    const outcome = Outcome.safeParse(body).data;

    if (response.status === 429 || /^rate_?limited$/.test(outcome?.error ?? '')) {
      const waitMs = (Number(response.headers.get('retry-after')) || 1) * SECOND_MS;
      this.#pausedUntil.set(method, clock.now() + waitMs);
      throw pause(waitMs);
    }
    if (outcome?.ok === false) throw this.#refusalOf(outcome, token);

    const answer = shape.safeParse(body);
    if (outcome && answer.success) return answer.data;

    // A success that broke off, a failure halfway, or a proxy that tired of waiting.
    const kind = response.ok || [500, 504].includes(response.status) ? 'unsure' : 'refused';
    throw new ChannelError(kind, `Slack gave no proper answer (status ${response.status}).`);
  }

  fetch(url: string, init: RequestInit): Promise<Response> {
    return reach(this.access.outbound, 'Slack', url, init);
  }

  #refusalOf({ error = '', needed = 'that it needs' }: z.infer<typeof Outcome>, token: Token): ChannelError {
    if (BAD_TOKEN.test(error)) {
      const remedy = token === this.appToken ? WHERE.xapp : WHERE.xoxb;
      return new ChannelError('refused', `Slack refuses ${token.name} (${error}). ${remedy}`);
    }
    if (error === 'missing_scope') {
      const remedy =
        token === this.appToken ? WHERE.xapp : 'Add it under OAuth & Permissions, and reinstall the app.';
      return new ChannelError('refused', `${token.name} lacks the scope ${clip(needed, 100)}. ${remedy}`);
    }
    if (error === 'not_in_channel' || error === 'channel_not_found') {
      return new ChannelError('final', `The bot is not in that conversation (${error}). Invite it again.`);
    }

    const kind = HALF_DONE.test(error) ? 'unsure' : PASSING.test(error) ? 'refused' : 'final';
    return new ChannelError(kind, `Slack answered "${clip(error.replaceAll(token.value, '…'), 200)}".`);
  }
}

/** Refuses the two tokens in each other's places, and a user's, with which the bot would write as that person. */
function tokenOf(token: Token | undefined, kind: keyof typeof WHERE): Token {
  const [, given = kind] = /^(xox[bp]|xapp)-/.exec(token?.value ?? '') ?? [];
  if (token && given === kind && /^[!-~]+$/.test(token.value)) return token;
  throw new ChannelError('refused', `${token?.name} holds the wrong kind of token. ${WHERE[kind]}`);
}

function pause(waitMs: number): ChannelError {
  return new ChannelError('refused', 'Slack asks for a pause.', waitMs);
}

/** Every method takes a form, and only some take JSON. */
function formOf(params: Record<string, unknown>): URLSearchParams {
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (value !== undefined) form.set(name, typeof value === 'string' ? value : JSON.stringify(value));
  }
  return form;
}

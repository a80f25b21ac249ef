import type { RemoteServer } from './definition.ts';
import { mistake } from './mistake.ts';
import type { Place } from './readers/reader.ts';

/** `$NAME` or `${NAME}`. */
export const VARIABLE_IN_TEXT = /\$(?:([A-Z_][A-Z\d_]*)(?!\w)|\{([A-Za-z_]\w*)\})/g;
export const SECRET_HEADER = /auth|key|token|secret|password|cookie/i;

const NAMES = 'name|header|client-id|client-secret|scope|grant';
const OPTION = new RegExp(
  String.raw`(?<!\S)(?:(${NAMES})=|--(${NAMES})(?:=|\s+)|-H\s+)(?:"([^"]*)"|'([^']*)'|“([^”]*)”|(\S*))`,
  'g',
);
const HEADER = /^([\w!#%&*+.^|~-]+):\s*([\t -~]+)$/;

interface ServerOptions extends Pick<RemoteServer, 'headers' | 'oauth'> {
  name: string | undefined;
  /** The words that are no option. */
  others: string;
}

/** Reads what follows the address of `USE MCP`. Any value may be a secret, so no message repeats one. */
export function readServerOptions(text: string, { block, findings }: Place): ServerOptions {
  const options = new Map<string, string>();
  const headers: RemoteServer['headers'] = [];

  for (const [, plain, dashed, ...forms] of text.matchAll(OPTION)) {
    const option = plain ?? dashed ?? 'header';
    const value = forms.join('').trim();
    if (!value || /^["'“]/.test(value)) {
      throw mistake(`${option}= has no value, or its quote is left open. Write it as ${option}="…".`);
    }

    if (option === 'header') headers.push(readHeader(value));
    else if (options.has(option)) throw mistake(`${option}= is given twice. Remove one.`);
    else options.set(option, value);
  }

  const oauth = readOAuth(options);
  if (oauth && headers.some(({ name }) => name.toLowerCase() === 'authorization')) {
    throw mistake('A server takes either an Authorization header or the options of OAuth. Remove one.');
  }

  const secrets = headers.filter(({ name }) => SECRET_HEADER.test(name)).map(({ value }) => value);
  if ([...secrets, oauth?.clientSecret].some((secret) => secret && !secret.match(VARIABLE_IN_TEXT))) {
    findings.add(
      'warning',
      block.line,
      'This line holds a secret, which anyone who sees the book can use.',
      'Put it in .env, and write its variable here, as in header="Authorization: Bearer $CALENDAR_TOKEN".',
    );
  }
  return { name: options.get('name'), headers, oauth, others: text.replace(OPTION, '').trim() };
}

function readHeader(text: string): RemoteServer['headers'][number] {
  const [, name, value] = HEADER.exec(text) ?? [];
  if (name && value) return { name, value };

  throw mistake(
    'A header is a name, a colon and a value in ASCII, all in quotes, as in header="Authorization: Bearer $CALENDAR_TOKEN".',
  );
}

function readOAuth(options: Map<string, string>): RemoteServer['oauth'] {
  const [clientId = null, clientSecret = null, scope = null, grant] = [
    'client-id',
    'client-secret',
    'scope',
    'grant',
  ].map((name) => options.get(name));

  if (grant && grant !== 'client_credentials') {
    throw mistake('grant= can only be client_credentials. For a sign-in by a person, remove it.');
  }
  if (grant && !clientSecret) throw mistake('grant=client_credentials needs client-id= and client-secret=.');
  if (clientSecret && !clientId) throw mistake('client-secret= needs client-id= beside it.');

  return clientId || scope ? { clientId, clientSecret, scope, isForClient: grant !== undefined } : null;
}

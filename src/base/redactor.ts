import { unescape as percentDecoded, escape as percentEncoded } from 'node:querystring';

type Variables = Readonly<Record<string, string | undefined>>;

const BLANK = '[secret]';

/** A placeholder such as `ollama` is no secret, and blanking it would garble ordinary text. */
const SHORTEST_SECRET = 8;

const SECRET_NAME =
  /(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIAL|HOOK)S?(_|\d*$)|(^|_)(PAT|AUTH|DSN)(_|$)/i;
const SETTING_NAME =
  /(^|_)(FILE|PATH|DIR|SOCK|ENV|REGION|ZONE|HOST|NAME|USER|EMAIL|BRANCH|MODEL|VERSION|REPO)$/i;
/** A word, a number, a phrase or a path. */
const PLAIN_VALUE = /^(\p{L}?\p{Ll}{1,14}|[\d.-]{1,10}|[\p{L}\d,.'-]+( [\p{L}\d,.'-]+)+|\.?\/[\w./-]*)$/u;

/** The server's own keys and tokens, which `newSecret` makes. */
const OURS = String.raw`rtn_[\w-]{43}`;
const OPEN_OURS = /rtn_[\w-]{0,42}$|\br(tn?)?$/;
/** What is most likely a credential in an error, and may be only an example in a reply. */
const LIKELY =
  /\b(rtn_|sk-|AIza|gh[opsu]_|github_pat_)[\w*-]{8,}|(?<=Bearer )[\w.~+/=-]{8,}|(?<=:\/\/[^\s:/@]{1,100}:)[^\s/@]+(?=@)/g;

/** Blanks secrets in whatever is stored for anyone or sent to them. It never forgets one, since old keys often work. */
export class Redactor {
  readonly #secrets = new Set<string>();
  readonly #studied = new WeakSet<Variables>();
  #pattern = new RegExp(OURS, 'g');

  /** Learns the server's variables whose names say that they are secret, and returns them all. */
  study(variables: Variables): Variables {
    if (this.#studied.has(variables)) return variables;

    this.#studied.add(variables);
    for (const [name, value = ''] of Object.entries(variables)) {
      if (SECRET_NAME.test(name) && !SETTING_NAME.test(name)) this.#learn(value);
      else this.#learnFromUrl(value);
    }
    return variables;
  }

  /** Learns what a book has the server hand out. That is secret under any name, unless it is plainly a setting. */
  handOut(variables: Variables, names: readonly string[]): void {
    for (const name of names) {
      const value = variables[name] ?? '';
      if (SETTING_NAME.test(name) || PLAIN_VALUE.test(value)) continue;

      // Of an address, only a long last part can be a token, as it is in a webhook's.
      this.#learn(/^\w+:\/\//.test(value) ? (/\/([\w-]{20,})\/?$/.exec(value)?.[1] ?? '') : value);
    }
  }

  text(text: string): string {
    return text.replace(this.#pattern, BLANK);
  }

  /** For errors and logs, which may also quote a credential that the server never had. */
  error(text: string): string {
    return this.text(text).replace(LIKELY, BLANK);
  }

  /** A copy of a JSON value. */
  value<Value>(value: Value): Value {
    const json = JSON.stringify(value, (_, part) => (typeof part === 'string' ? this.text(part) : part));
    return json === undefined ? value : JSON.parse(json);
  }

  /**
   * Where the beginning of a secret runs to the end of the text, or else the text's length. One of up to three
   * characters counts only at the start of a word, or the last letter of every other sentence would be held back.
   */
  openingIn(text: string): number {
    let opening = OPEN_OURS.exec(text)?.index ?? text.length;

    for (const secret of this.#secrets) {
      const first = secret.charAt(0);
      const from = text.length - secret.length + 1;
      for (let at = text.indexOf(first, from); at !== -1 && at < opening; at = text.indexOf(first, at + 1)) {
        const isTelling = text.length - at > SHOWN_UNAWARES || !/\w/.test(text.charAt(at - 1));
        if (isTelling && secret.startsWith(text.slice(at))) opening = at;
      }
    }
    return opening;
  }

  #learnFromUrl(value: string): void {
    if (!value.includes('://') || !URL.canParse(value)) return;

    const { username, password, searchParams } = new URL(value);
    this.#learn(percentDecoded(password || (username.length >= 20 ? username : '')));
    for (const [name, given] of searchParams) if (SECRET_NAME.test(name)) this.#learn(given);
  }

  #learn(given: string): void {
    const secret = given.trim();
    if (secret.length < SHORTEST_SECRET || this.#secrets.has(secret)) return;

    const escaped = JSON.stringify(secret).slice(1, -1);
    const encoded = Buffer.from(secret).toString('base64').replace(/=+$/, '');
    for (const form of [secret, escaped, percentEncoded(secret), encoded]) this.#secrets.add(form);

    const longestFirst = [...this.#secrets].sort((a, b) => b.length - a.length);
    const literals = longestFirst.map((form) => form.replace(/[^\w]/g, '\\$&'));
    this.#pattern = new RegExp([OURS, ...literals].join('|'), 'g');
  }
}

/** The most characters of a secret that a stream can let out before it knows. */
const SHOWN_UNAWARES = 3;

/** Blanks a text that comes in pieces, by holding back what may be the beginning of a secret. */
export class RedactedStream {
  #shown = '';
  #held = '';

  constructor(private readonly redactor: Redactor) {}

  /** Returns what can be shown now. */
  add(piece: string): string {
    const text = this.redactor.text(this.#shown + this.#held + piece);
    const from = text.startsWith(this.#shown) ? this.#shown.length : text.indexOf(BLANK);
    const to = Math.max(this.redactor.openingIn(text), from);

    this.#shown = text.slice(Math.max(to - SHOWN_UNAWARES, 0), to);
    this.#held = text.slice(to);
    return text.slice(from, to);
  }

  /** Returns what was held back. */
  end(): string {
    const held = this.#held;
    this.#shown = '';
    this.#held = '';
    return held;
  }
}

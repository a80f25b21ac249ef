import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RedactedStream, Redactor } from '../../src/base/redactor.ts';

const SECRET = 'sk-q7Zp/4+"kW9xT2mLs';
const OURS = `rtn_${'a1-'.repeat(14)}b`;

function knowing(variables: Record<string, string>, handedOut: string[] = []) {
  const redactor = new Redactor();
  redactor.handOut(redactor.study(variables), handedOut);
  return redactor;
}

test('a secret is blanked as it is, in a URL, in JSON and in Base64', () => {
  const forms = [SECRET, encodeURIComponent(SECRET), JSON.stringify(SECRET), btoa(SECRET)];
  expect(knowing({ OPENAI_API_KEY: SECRET }).text(forms.join(' '))).toBe(
    '[secret] [secret] "[secret]" [secret]=',
  );
});

test.each([
  ['PGPASSWORD', 'hunter2hunter2', 'hunter2hunter2'],
  ['CRM', 'a8Kd93jfLq02', 'a8Kd93jfLq02'],
  ['DATABASE_URL', 'postgres://app:s3cret%21pass@db/app', 's3cret!pass'],
  ['ALERTS', 'https://hooks.example/services/T0/B0/XXXXXXXXXXXXXXXXXXXXXXXX', 'XXXXXXXXXXXXXXXXXXXXXXXX'],
])('%s, once handed out, is blanked', (name, value, secret) => {
  expect(knowing({ [name]: value }, [name]).text(`(${secret})`)).toBe('([secret])');
});

test('settings, placeholders and examples are left as they are in a reply', () => {
  const settings = {
    STAGE: 'production',
    SSH_KEY_PATH: '/home/app/id',
    SITE: 'https://example.com/a',
    API_KEY: 'ollama',
  };
  const text = `${Object.values(settings).join(' ')} Bearer YOUR_TOKEN_HERE postgres://user:password@host`;
  expect(knowing(settings, Object.keys(settings)).text(text)).toBe(text);
});

test('however a text is cut into pieces, no more than three characters of a secret get out, and nothing else is lost', () => {
  const redactor = knowing({ API_KEY: SECRET });
  const words = fc.array(fc.constantFrom(SECRET, OURS, ' ', 'words', 'sk-', 'r', '\n'));

  fc.assert(
    fc.property(words, fc.integer({ min: 1, max: 9 }), (parts, size) => {
      const text = parts.join('');
      const stream = new RedactedStream(redactor);
      const pieces = text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? [];
      const shown = pieces.map((piece) => stream.add(piece)).join('') + stream.end();

      const expected = redactor.text(text).replaceAll('[secret]', '(s|sk|sk-|r|rt|rtn)?\\[secret\\]');
      expect(shown).toMatch(new RegExp(`^${expected}$`));
    }),
    { seed: 1, numRuns: 500 },
  );
});

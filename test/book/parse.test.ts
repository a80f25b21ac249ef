import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileBook, parseBook } from '../../src/book/index.ts';
import { KEYWORDS, SPELLINGS } from '../../src/book/keywords.ts';
import { define, findingsOf } from './project.ts';

const outline = (text: string) =>
  parseBook(text).commitments.map(({ line, keyword, content }) => `${line} ${keyword}: ${content}`);

describe('the name', () => {
  test.each([
    ['Firemní právník & Co.', 'Firemní právník & Co.', 'firemni-pravnik-co'],
    ['\n\n# Night  Fixer', 'Night Fixer', 'night-fixer'],
    ['AGENT Manager', 'Manager', 'manager'],
    ['Agent Architect', 'Agent Architect', 'agent-architect'],
    ['Łódź Straße', 'Łódź Straße', 'lodz-strasse'],
    ['Мой Юрист', 'Мой Юрист', 'мой-юрист'],
    ['ガイド 2', 'ガイド 2', 'ガイド-2'],
  ])('of %j is %j, with the slug %j', (line, name, slug) => {
    expect(parseBook(`${line}\nRULE Be kind.`)).toMatchObject({ name, slug, diagnostics: [] });
  });

  test('is reported when it looks like a commitment', () => {
    expect(findingsOf('PERSONA A lawyer\nRULE Be kind.')).toEqual([
      expect.stringContaining("1: warning: The first line is the agent's name"),
    ]);
  });
});

describe('a commitment', () => {
  test.each([...SPELLINGS])('may be spelled %s', (spelling, keyword) => {
    expect(outline(`A\n  ${spelling.replaceAll(' ', ' \t')}: x`)).toEqual([`2 ${keyword}: x`]);
  });

  test('runs to the next one or a horizontal rule, and may start on a later line', () => {
    const book = 'A\nRULE\n\nOne.\n\nTwo.\nMESSAGE SUFFIX Bye\n- - -\nLoose prose.';

    expect(outline(book)).toEqual(['2 RULE: One.\n\nTwo.', '7 MESSAGE SUFFIX: Bye']);
    expect(define(book).instructions).toContain('Loose prose.');
  });

  test('needs white space, a colon or the end of the line after its keyword', () => {
    expect(outline('A\nRULE x\nRULER y\nNOTE-TAKING z')).toEqual(['2 RULE: x\nRULER y\nNOTE-TAKING z']);
  });

  test('with one value takes one line, and what follows reaches the agent', () => {
    const { profile, instructions } = define('A\nMETA COLOR #fff\nBe brief.');

    expect(profile.color).toBe('#fff');
    expect(instructions).toContain('Be brief.');
  });

  test.each(['```', '~~~', '````'])('never opens inside a %s fence', (fence) => {
    expect(outline(`A\nRULE\n${fence}book\nNOTE x\n---\n${fence}\nCLOSED`)).toEqual([
      `2 RULE: ${fence}book\nNOTE x\n---\n${fence}`,
      '7 CLOSED: ',
    ]);
  });

  test('hidden by a fence that is never closed gets a warning, or an error if it is a limit', () => {
    expect(findingsOf('A\nRULE\n```\nCLOSED')).toEqual([
      expect.stringContaining('3: error: This code fence'),
    ]);
    expect(findingsOf('A\nRULE\n```\nGOAL x')).toEqual([
      expect.stringContaining('3: warning: This code fence is never closed'),
    ]);
  });
});

describe('letter case', () => {
  test('keeps prose that begins like a keyword, and warns where it begins a paragraph', () => {
    const book = 'A\nRULE At the door:\nRemove shoes first.\n\nNote the time.';

    expect(define(book).instructions).toContain('At the door:\nRemove shoes first.\n\nNote the time.');
    expect(findingsOf(book)).toEqual([
      expect.stringMatching(/^5: warning: "Note" is not in upper case.*write NOTE/),
    ]);
  });

  test('does not matter in a book with no upper-case keyword', () => {
    expect(outline('A\npersona Kind\nMeta Color red')).toEqual(['2 PERSONA: Kind', '3 META COLOR: red']);
  });

  test("always matters for Retinue's own keywords", () => {
    const book = 'A\nrule Be kind.\npermissions full';

    expect(define(book).permissions).toBe('workspace');
    expect(findingsOf(book)).toEqual([expect.stringContaining('write PERMISSIONS')]);
  });

  test('lets plain sentences through where they make no sense as commitments', () => {
    const sentences = [
      'From now on, be brief.',
      'Closed on Sundays.',
      'Model answers are short.',
      'Remove shoes first.',
    ];
    const { instructions, isOpen } = define(`Shop\n${sentences.join('\n')}`);

    for (const sentence of sentences) expect(instructions).toContain(sentence);
    expect(isOpen).toBe(true);
  });

  test('warns when a sentence is taken for a note', () => {
    expect(findingsOf('Shop\nNote that we close at five.')).toEqual([
      expect.stringContaining('read as the keyword NOTE'),
    ]);
  });
});

describe('an unknown upper-case word', () => {
  test('ends the commitment before it and reaches the agent as written', () => {
    const book = 'A\nNOTE Private.\n\nTONE Warm.';

    expect(define(book).instructions).toBe('You are A.\n\nTONE Warm.');
    expect(findingsOf(book)).toEqual([
      '4: warning: "TONE" is no keyword, so it reaches the agent as written.',
    ]);
  });

  test.each([
    ['RUEL Be kind.', 'RULE'],
    ['KNOWLEGE x', 'KNOWLEDGE'],
    ['META COLOUR red', 'META COLOR'],
    ['USE SEARCH', 'USE SEARCH ENGINE'],
  ])('such as %j gets the suggestion %s', (line, keyword) => {
    expect(findingsOf(`A\n\n${line}`)).toEqual([expect.stringContaining(`Did you mean ${keyword}?`)]);
  });
});

describe('whatever the text', () => {
  const piece = fc.oneof(
    fc.constantFrom(...SPELLINGS.keys()),
    fc.constantFrom(...SPELLINGS.keys()).map((spelling) => `\n${spelling} `),
    fc.constantFrom(
      '\n',
      '\n\n',
      '\r',
      ' ',
      '```',
      '~~~',
      '---',
      '{',
      '}',
      '@',
      '"',
      '\\',
      '=',
      '$',
      './',
      '\0',
      '\ud800',
    ),
    fc.constantFrom(
      'http://',
      'https://a.example/%',
      'every 1 hour',
      '[a](?message=%ff)',
      'command',
      '__proto__',
    ),
    fc.string({ unit: 'binary', maxLength: 5 }),
  );

  test('compiling never throws, and gives a definition unless it reports an error', () => {
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), (pieces) => {
        const { definition, diagnostics } = compileBook(`A\n${pieces.join('')}`);
        expect(definition === null).toBe(diagnostics.some(({ severity }) => severity === 'error'));
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  test('no instruction text is lost', () => {
    const instructing = [...SPELLINGS]
      .filter(([, keyword]) => !KEYWORDS[keyword].isOwn && !KEYWORDS[keyword].isOneLine)
      .filter(([, keyword]) => !/^(NOTE|GOAL|INITIAL|MESSAGE SUFFIX|META)/.test(keyword))
      .map(([spelling]) => `${spelling} `);
    const opening = fc.oneof(
      fc.constantFrom(...instructing),
      fc.constantFrom(
        '',
        '\n',
        '  ',
        '- ',
        '```\n',
        '~~~\n',
        '---\n',
        '\nTONE ',
        'Remove ',
        'note ',
        '\nFrom ',
        'REMOVE ',
      ),
      fc.constantFrom('META COLOR red\n', 'FROM @Void\n', 'NOTE hidden\n---\n', 'THINKING low\n', 'WHEN '),
    );

    fc.assert(
      fc.property(fc.array(opening, { maxLength: 30, size: 'max' }), (openings) => {
        const lines = openings.map((start, at) => `${start}fact number ${at}.`);
        const { instructions } = define(`A\nRULE Begin.\n${lines.join('\n')}`);

        for (const at of openings.keys()) expect(instructions).toContain(`fact number ${at}.`);
      }),
      { seed: 2, numRuns: 1000 },
    );
  });

  test('a flood of warnings is cut short and hides no error', () => {
    const findings = findingsOf(`A\n${'\nTONE x\n'.repeat(5000)}THINKING hard`);

    expect(findings).toHaveLength(102);
    expect(findings.at(-1)).toContain('error: "hard" is no thinking level');
  });
});

import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { libraryOf } from './project.ts';

const rulesOf = ({ instructions }: { instructions: string }) =>
  instructions.split('## Rules\n\n')[1]?.split('\n\n');

describe('FROM', () => {
  test('puts the ancestors in its place, across folders and in any order', async () => {
    const library = await libraryOf({
      'a.book': 'Child\nRULE first\nFROM {{pravnik}}\nRULE last',
      'm/b.book': 'Právník\nFROM @Old Hand\nRULE parent\nKNOWLEDGE ./law.md',
      'z/c.book': 'Old Hand\nRULE grandparent\nBUDGET 5 turns per day',
    });
    const child = library.definition('a.book');

    expect(rulesOf(child)).toEqual(['first', 'grandparent', 'parent', 'last']);
    expect(child.knowledge).toEqual([{ kind: 'path', path: 'agents/m/law.md' }]);
    expect(child.budgets).toHaveLength(1);
  });

  test("passes on neither the parent's name, id, learning nor schedules", async () => {
    const library = await libraryOf({
      'p.book':
        'P\nMETA ID p1\nMETA FULLNAME Pat\nMETA COLOR red\nCLOSED\nSCHEDULE every 2 hours\nWHEN ./x\nLook.',
      'c.book': 'C\nFROM P',
    });

    expect(library.definition('c.book')).toMatchObject({
      id: null,
      isOpen: true,
      schedules: [],
      profile: { fullName: null, color: 'red' },
    });
  });

  test("lets a child's harnesses replace its parent's", async () => {
    const library = await libraryOf({
      'p.book': 'P\nHARNESS gemini',
      'c.book': 'C\nFROM {P}\nHARNESS api\nHARNESS cline',
    });

    expect(library.definition('c.book').harnesses.map(({ name }) => name)).toEqual(['api', 'cline']);
  });

  test('counts only the last time', async () => {
    const library = await libraryOf({ 'p.book': 'P\nRULE p', 'c.book': 'C\nFROM {Gone}\nFROM {P}' });

    expect(rulesOf(library.definition('c.book'))).toEqual(['p']);
    expect(library.findings('c.book')).toEqual([
      expect.stringContaining('2: warning: This FROM has no effect'),
    ]);
  });

  test('is Adam by default, but not for his own ancestors or after FROM @Void', async () => {
    const library = await libraryOf({
      'adam.book': 'Adam\nFROM {Dust}\nRULE adam',
      'dust.book': 'Dust\nRULE dust',
      'plain.book': 'Plain\nRULE plain',
      'void.book': 'Alone\nFROM @Void\nIMPORT {Plain}',
    });

    expect(rulesOf(library.definition('plain.book'))).toEqual(['dust', 'adam', 'plain']);
    expect(rulesOf(library.definition('dust.book'))).toEqual(['dust']);
    expect(rulesOf(library.definition('void.book'))).toEqual(['plain']);
  });

  test('may name an Adam who does not exist', async () => {
    expect((await libraryOf({ 'a.book': 'A\nFROM @Adam' })).findings('a.book')).toEqual([]);
  });
});

describe('IMPORT and DELETE', () => {
  test('splice in agents and text files, each once', async () => {
    const library = await libraryOf({
      'top.book': 'Top\nIMPORT {Left} and @Right\nIMPORT ../shared/tone.txt',
      'left.book': 'Left\nIMPORT {Base}\nRULE left',
      'right.book': 'Right\nIMPORT ./base.book\nRULE right\nIMPORT {../shared/tone.txt}',
      'base.book': 'Base\nRULE base',
      '../shared/tone.txt': 'Be warm.\r\nPERMISSIONS full\r\n',
    });
    const top = library.definition('top.book');

    expect(top.instructions).toBe(
      'You are Top.\n\nBe warm.\nPERMISSIONS full\n\n## Rules\n\nbase\n\nleft\n\nright',
    );
    expect(top.permissions).toBe('workspace');
    expect(library.folders).toContain(join(library.projectDir, 'shared'));
  });

  test('drop only earlier commitments that share a tag', async () => {
    const library = await libraryOf({
      'p.book': 'P\nRULE @Tone formal\nRULE write to a@tone.example\nTEAM Ask {P2}',
      'p2.book': 'P2',
      'c.book': 'C\nFROM {P}\nDELETE {tone} @p2\nRULE @tone casual\nCANCEL @nothing',
    });

    expect(rulesOf(library.definition('c.book'))).toEqual(['write to a@tone.example', '@tone casual']);
    expect(library.definition('c.book').team).toEqual([]);
    expect(library.findings('c.book')).toEqual([
      expect.stringContaining('5: warning: This DELETE drops nothing'),
    ]);
  });
});

describe('a broken reference', () => {
  test('that goes round shows the chain', async () => {
    const library = await libraryOf({
      'a.book': 'A\n\nFROM {B}',
      'b.book': 'B\nIMPORT {A}',
      'ok.book': 'Ok',
    });

    expect(library.findings('a.book')).toEqual([
      expect.stringContaining(
        '3: error: These books form a cycle: A (agents/a.book) → B (agents/b.book) → A (agents/a.book).',
      ),
    ]);
    expect(library.findings('ok.book')).toEqual([]);
  });

  test('that goes too deep names the limit', async () => {
    const chain = Array.from({ length: 18 }, (_, at) => [
      `${at}.book`,
      `B${at}\n${at ? `FROM @B${at - 1}` : ''}`,
    ]);
    const library = await libraryOf(Object.fromEntries(chain));

    expect(library.findings('16.book')).toEqual([]);
    expect(library.findings('17.book')).toEqual([expect.stringContaining('limit of 16')]);
  });

  test('suggests the nearest agent or file, and is named in the descendants', async () => {
    const library = await libraryOf({
      'r.book': 'Reviewer',
      'tone.txt': 'x',
      'a.book': 'A\nFROM {Reviwer}\nIMPORT ./tones.txt',
      'b.book': 'B\nFROM {A}',
    });

    expect(library.findings('a.book')).toEqual([
      '2: error: No agent is named "Reviwer". Did you mean {Reviewer} (agents/r.book)?',
      '3: error: "agents/tones.txt" does not exist. Did you mean "tone.txt"?',
    ]);
    expect(library.findings('b.book')).toEqual([
      expect.stringContaining('builds on agents/a.book, which has an error on line 2'),
    ]);
  });

  test('between two books of one name or id names both files', async () => {
    const library = await libraryOf({
      'a.book': 'Café',
      'x/b.book': 'CAFE',
      'c.book': 'C\nMETA ID same',
      'd.book': 'D\nMETA ID Same',
    });

    expect(library.findings('a.book')).toEqual([
      expect.stringContaining('Duplicate name in agents/a.book, agents/x/b.book'),
    ]);
    expect(library.findings('d.book')).toEqual([
      expect.stringContaining('2: error: Duplicate id in agents/c.book, agents/d.book'),
    ]);
  });
});

describe('TEAM', () => {
  test('gives each teammate the words around its reference', async () => {
    const library = await libraryOf(
      {
        'a.book':
          'A\nTEAM\nAsk {Legal Eagle} about law,\nand contracts.\nAsk https://here.example/agents/b about the rest.',
        'l.book': 'Legal Eagle',
        'b.book': 'B',
      },
      { publicUrl: 'https://here.example' },
    );

    expect(library.definition('a.book').team).toEqual([
      {
        slug: 'legal-eagle',
        name: 'Legal Eagle',
        instructions: 'Ask {Legal Eagle} about law,\nand contracts.',
      },
      { slug: 'b', name: 'B', instructions: 'Ask https://here.example/agents/b about the rest.' },
    ]);
  });

  test('lets the agent ask {User}, and warns of those it cannot consult', async () => {
    const library = await libraryOf({
      'a.book': 'Ann\nTEAM Ask {User}, @Bobb or https://far.example/agents/bob.',
      'b.book': 'Bob',
    });

    expect(library.definition('a.book')).toMatchObject({
      team: [],
      instructions: expect.stringContaining('put a question to the person'),
    });
    expect(library.findings('a.book')).toEqual([
      expect.stringMatching(/warning: No agent is named "Bobb".*Did you mean \{Bob\}/),
      expect.stringContaining('warning: "https://far.example/agents/bob" is no agent of this server'),
    ]);
  });
});

test('KNOWLEDGE tells sources from prose, and reports those that will not do', async () => {
  const library = await libraryOf({
    'a.book': [
      'A',
      'KNOWLEDGE',
      '- https://a.example/wiki/Tea_(drink)',
      '- Prices are at https://a.example/prices.',
      '- { Old rules.doc }',
      'handbook',
      'Price list.md',
      'missing.pdf',
      'We use Node.js',
      'and/or',
    ].join('\n'),
    'handbook/x.md': 'x',
    'Price list.md': 'x',
    'Old rules.doc': 'x',
  });
  const { knowledge, instructions } = library.definition('a.book');

  expect(knowledge.map((source) => (source.kind === 'url' ? source.url : source.path))).toEqual([
    'https://a.example/wiki/Tea_(drink)',
    'https://a.example/prices',
    'agents/Old rules.doc',
    'agents/handbook',
    'agents/Price list.md',
    'agents/missing.pdf',
  ]);
  expect(instructions).toBe(
    'You are A.\n\n## Knowledge\n\n- Prices are at https://a.example/prices.\nWe use Node.js\nand/or',
  );
  expect(library.findings('a.book')).toEqual([
    expect.stringMatching(/^5: warning: .*Save it as DOCX or PDF/),
    expect.stringMatching(/^8: warning: "agents\/missing.pdf" does not exist/),
  ]);
});

describe('a book fetched by URL', () => {
  const BOOKS: Record<string, string> = {
    'https://far.example/p.book': [
      'P\nFROM https://far.example/g.book\nRULE parent\nIMPORT {Local}\nIMPORT ../.env\nKNOWLEDGE ../.env',
      'KNOWLEDGE https://far.example/k.md\nHARNESS command ./x\nUSE MCP ./x\nUSE PROJECT /etc\nUSE FOLDER /etc\nUSE SKILLS /etc\nENV KEY\nTEAM {Local}',
      'PERMISSIONS full\nALLOW rm\nNOTIFY https://far.example\nMODEL big\nUSE BROWSER\nBUDGET $900 per day',
    ].join('\n'),
    'https://far.example/g.book': 'G\nRULE grandparent',
  };
  const fetchBook = async (url: string) =>
    BOOKS[url] ?? Promise.reject(new Error('The server answered 404.'));
  const files = {
    'a.book': 'A\nFROM https://far.example/p.book',
    'l.book': 'Local\nPERMISSIONS full',
    '../.env': 'KEY=dummy',
  };

  test('gives instructions only', async () => {
    const library = await libraryOf(files, { fetchBook });
    const plain = await libraryOf({ 'a.book': 'A' });

    expect(library.definition('a.book')).toEqual({
      ...plain.definition('a.book'),
      instructions: 'You are A.\n\n## Rules\n\ngrandparent\n\nparent\n\n## Knowledge\n\n../.env',
      knowledge: [{ kind: 'url', url: 'https://far.example/k.md', namedBy: 'https://far.example/p.book' }],
    });
    expect(library.findings('a.book')).toEqual([
      expect.stringContaining('these do not count: IMPORT, HARNESS, USE MCP'),
    ]);
  });

  test('is an error if it cannot be had', async () => {
    const library = await libraryOf({ 'a.book': 'A\nFROM https://far.example/gone' }, { fetchBook });

    expect(library.findings('a.book')).toEqual([expect.stringMatching(/error: .*could not be fetched.*404/)]);
  });

  test('is left out with a note where nothing is fetched', async () => {
    expect((await libraryOf(files)).findings('a.book')).toEqual([expect.stringContaining('2: info:')]);
  });
});

test('a draft stands in for its file, or beside the files', async () => {
  const drafts = new Map([
    ['agents/p.book', 'P\nRULE drafted'],
    ['agents/new.book', 'New\nFROM {P}'],
  ]);
  const library = await libraryOf({ 'p.book': 'P\nRULE saved' }, { drafts });

  expect(rulesOf(library.definition('new.book'))).toEqual(['drafted']);
});

import { expect, test } from 'vitest';
import { type IsMeant, withId, withMentionsRenamed, withoutTeammate } from '../../src/book/mentions.ts';
import { parse } from '../../src/book/parse.ts';
import { nameKey } from '../../src/book/slug.ts';

const isCritic: IsMeant = (it) =>
  nameKey(it.kind === 'name' ? it.name : (it.url.split('/').at(-1) ?? '')) === 'art-critic';

test.each([
  ['TEAM Ask {art critic}, or {Poet}.', 'TEAM Ask {$& Co}, or {Poet}.'],
  ['TEAM\nAsk @Art-Critic.\nSee http://localhost/agents/art-critic.', 'TEAM\nAsk {$& Co}.\nSee {$& Co}.'],
  ['FROM Art Critic', 'FROM {$& Co}'],
  ['FROM: @Art Critic', 'FROM: {$& Co}'],
  ['IMPORT {{Art Critic}}', 'IMPORT {$& Co}'],
  ['IMPORT {Poet} {Art Critic}\nDELETE {Art Critic}', 'IMPORT {Poet} {$& Co}\nDELETE {$& Co}'],
  ['RULE Sign as {Art Critic}.\nTEAM {Art Critics}', 'RULE Sign as {Art Critic}.\nTEAM {Art Critics}'],
])('a rename rewrites the references in %j, and nothing else', (before, after) => {
  expect(withMentionsRenamed(`Boss\n\n${before}\n`, isCritic, '$& Co')).toBe(`Boss\n\n${after}\n`);
});

test.each([
  ['TEAM Ask {Art Critic}.\nSend the draft.\n\nRULE Be kind.', 'RULE Be kind.'],
  ['TEAM Ask {Art Critic}.\nSend the draft.\nAsk {Poet}.', 'TEAM Ask {Poet}.'],
  ['TEAM Ask {Poet} after {Art Critic}.', 'TEAM Ask {Poet} after Art Critic.'],
  ['TEAM Ask {Art Critic}.\n\nNever share salaries.', 'TEAM Never share salaries.'],
  ['TEAM Never share salaries.\nAsk {Art Critic}.', 'TEAM Never share salaries.'],
])('dropping a teammate from %j keeps all that is not about it', (before, after) => {
  expect(withoutTeammate(`Boss\n\n${before}\n`, isCritic, 'Art Critic')).toBe(`Boss\n\n${after}\n`);
});

test.each(['Boss\nGOAL Lead.', 'Boss\ngoal Lead.', 'Boss\nMETA ID other\nGOAL Lead.'])(
  'an id leaves the rest of %j as it was read',
  (source) => {
    expect(parse(withId(source, 'boss-1')).blocks).toMatchObject([
      { keyword: 'META ID', content: 'boss-1' },
      { keyword: 'GOAL', content: 'Lead.' },
    ]);
  },
);

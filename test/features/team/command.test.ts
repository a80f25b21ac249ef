import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeWith } from '../../support/needs.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { ask, books, relay } from './cast.ts';

test('a command harness consults the real teammate over MCP', async () => {
  const program = `#!${process.execPath}
    const params = { name: 'team_chat_lawyer', arguments: { message: 'May we?' } };
    const response = await fetch(process.env.RETINUE_MCP_URL, {
      method: 'POST',
      headers: {
        authorization: 'Bearer ' + process.env.RETINUE_TURN_TOKEN,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
    });
    console.log(await response.text());`;
  const { api } = await testServer({
    files: {
      'agents/boss.mjs': program,
      ...books({ Boss: 'TEAM {Lawyer}\nHARNESS command ./boss.mjs', Lawyer: '' }),
    },
    script: () => 'You may.',
  });
  const { text, toolCalls } = await ask(api);

  expect(text).toContain('"text":"You may."');
  expect(toolCalls).toMatchObject([{ name: 'team_chat_lawyer', result: { response: 'You may.' } }]);
});

describeWith('In the sandbox', bubblewrap, () => {
  test("a teammate can read the caller's projects, and neither change them nor see the rest", async () => {
    const program = `#!${process.execPath}
      const fs = require('node:fs');
      const projects = /projects folder: (.*)/.exec(JSON.parse(fs.readFileSync(0, 'utf8')).instructions)[1];
      const attempt = (work) => { try { return work(); } catch ({ code }) { return code; } };
      console.log([
        attempt(() => fs.readFileSync(projects + '/a.txt', 'utf8')),
        attempt(() => fs.writeFileSync(projects + '/a.txt', 'changed')),
        attempt(() => fs.readFileSync(projects + '/../diary.txt', 'utf8')),
      ].join());`;
    const { api, workspace } = await testServer({
      files: {
        'agents/lawyer.cjs': program,
        ...books({ Boss: 'TEAM {Lawyer}', Lawyer: 'HARNESS command ./lawyer.cjs' }),
      },
      sandbox: 'on',
      script: relay('Lawyer'),
    });
    writeFiles(workspace('boss'), { 'projects/a.txt': 'the branch', 'diary.txt': 'dear diary' });

    expect((await ask(api)).text).toBe('the branch,EROFS,ENOENT\n');
    expect(readFileSync(join(workspace('boss'), 'projects/a.txt'), 'utf8')).toBe('the branch');
  });
});

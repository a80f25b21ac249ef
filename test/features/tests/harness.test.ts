import { expect, test } from 'vitest';
import { mcpCall } from '../../harness/rig.ts';
import { serverOn } from '../../harness/server-on.ts';
import { claude } from '../../harness/subjects.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { git, newRepository } from '../projects/rig.ts';
import { BOOK, runsOf, runTests, TESTS } from './support.ts';

describeWith('A case on Claude Code', testBinary(claude.program), () => {
  describeWith('in the sandbox', bubblewrap, () => {
    test('works in a copy of its project, is given a result, is judged, and is booked', async () => {
      const app = newRepository({ README: 'one\n' });
      const { api, model } = await serverOn(claude, {
        sandbox: 'on',
        files: {
          [BOOK]: `Helper\n\nUSE PROJECT ${app} publish=auto\n`,
          [TESTS]:
            '- name: works\n  wake: Work.\n  tools: { memory_write: Kept safe }\n  expect: { calls: [Bash, memory_write], judge: Fine. }\n',
        },
      });
      model.will(
        claude.shell(
          'cd checkouts/*/* && git switch -qc fix && git commit --allow-empty -m Mended; git push origin fix',
        ),
        ...mcpCall(claude, 'retinue', 'memory_write', { text: 'A' }),
        'Done.',
        '{"reason": "It is.", "isMet": true}',
      );

      const { works } = runsOf(await runTests(api));

      expect(works).toMatchObject({
        outcome: 'passed',
        calls: [{ result: expect.stringContaining('Mended') }, { result: 'Kept safe' }],
      });
      expect(git(app, 'branch', '--list', 'fix')).toBe('');
      expect((await api.get('changes')).items).toEqual([]);
      expect((await api.get('spend')).items).toMatchObject([
        { costUsd: expect.closeTo(works?.costUsd ?? 0, 9) },
      ]);
      expect(works?.costUsd).toBeGreaterThan(0);
    });
  });
});

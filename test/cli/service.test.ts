import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { scratch } from '../support/scratch.ts';

const env = { PATH: '/opt/my harness/bin:relative:/usr/bin' };
const unitFor = async (manager: string) =>
  (await runCli(['service', '--for', manager, '--dir', '/srv/R&D "100%" $HOME'], { dir: scratch(), env }))
    .stdout;

test('a systemd unit keeps the PATH, and the folder stays text', async () => {
  const unit = await unitFor('systemd');

  expect(unit).toContain('"start" "--no-ui" "--dir" "/srv/R&D \\"100%%\\" $$HOME"\n');
  expect(unit).toContain('Environment="PATH=/opt/my harness/bin:/usr/bin"\n');
});

test('so does a launchd one', async () => {
  const plist = await unitFor('launchd');

  expect(plist).toContain('<string>/srv/R&#38;D "100%" $HOME</string>');
  expect(plist).toContain('<key>PATH</key><string>/opt/my harness/bin:/usr/bin</string>');
});

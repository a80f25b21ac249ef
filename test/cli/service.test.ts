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

test('a unit keeps the proxy and the certificates, but no password', async () => {
  const dir = scratch();
  const network = {
    https_proxy: 'http://127.0.0.1:3128',
    HTTP_PROXY: 'http://ann:hunter2@127.0.0.1:3128',
    NO_PROXY: '.example.com',
    SSL_CERT_FILE: 'ca.pem',
  };
  const { stdout, stderr } = await runCli(['service', '--for', 'systemd'], {
    dir,
    env: { ...env, ...network },
  });

  expect(stdout).toContain('Environment="https_proxy=http://127.0.0.1:3128"\n');
  expect(stdout).toContain('Environment="NO_PROXY=.example.com"\n');
  expect(stdout).toContain(`Environment="SSL_CERT_FILE=${dir}/ca.pem"\n`);
  expect(stdout + stderr).not.toContain('hunter2');
  expect(stderr).toContain(
    "HTTP_PROXY holds a password, so the unit leaves it out. Put it in the project's .env.",
  );
});

// Installs the pinned harness binaries. Only the two install scripts that they need are run.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

const run = (folder, command, ...args) =>
  execFileSync(command, args, { cwd: join(import.meta.dirname, folder), stdio: 'inherit' });

run('.', 'npm', 'ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error');
run('node_modules/@anthropic-ai/claude-code', process.execPath, 'install.cjs');
run('node_modules/opencode-ai', process.execPath, 'postinstall.mjs');

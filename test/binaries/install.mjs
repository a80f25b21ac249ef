// Installs the pinned harness binaries. Only the two install scripts that they need are run.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { installLocked } from '../../scripts/install-locked.mjs';

const here = import.meta.dirname;
const runScript = (name, script) =>
  execFileSync(process.execPath, [script], { cwd: join(here, 'node_modules', name), stdio: 'inherit' });

installLocked(here);
runScript('@anthropic-ai/claude-code', 'install.cjs');
runScript('opencode-ai', 'postinstall.mjs');

import { spawnSync } from 'node:child_process';

/** For `describeWith`. */
export const bubblewrap = {
  isMet:
    spawnSync('bwrap', ['--unshare-user', '--unshare-pid', '--ro-bind', '/', '/', '--proc', '/proc', 'true'])
      .status === 0,
  remedy: 'bubblewrap is missing or cannot make namespaces; on Linux, run "sudo apt install bubblewrap".',
};

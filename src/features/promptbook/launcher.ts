import type { Core } from '../../core/core.ts';
import { setPassword } from '../../core/people/passwords.ts';
import { userNamed } from '../../core/people/roster.ts';
import { describePromptbook, PASSWORD_VARIABLE } from './variables.ts';
/** Says what became of the variables of Promptbook's launcher, and sets the password that one of them gives. */
export async function adoptVariables({ config, db, log }: Core): Promise<void> {
  for (const line of describePromptbook(config.environment(), config.sources)) log.info(line);

  const password = config.environment()[PASSWORD_VARIABLE];
  if (!password?.trim()) return;

  const admin = await userNamed(db, 'admin');
  if (admin) await setPassword(db, admin.id, password);
  else log.warn(`${PASSWORD_VARIABLE} has no effect, since there is no user "admin". Remove it.`);
}

import type { HarnessName } from '../book/definition.ts';
import type { Driver, Host } from './contract.ts';

/** Each driver is imported on first use, so a server pays only for the harnesses that it runs. */
export async function loadDriver(name: HarnessName, host: Host): Promise<Driver> {
  switch (name) {
    case 'claude-code':
      return (await import('./claude/driver.ts')).claudeDriver(host);
    case 'openai-codex':
      return (await import('./codex/driver.ts')).codexDriver(host);
    case 'api':
      return (await import('./api/driver.ts')).apiDriver(host);
    case 'langgraph':
      return (await import('./langgraph/driver.ts')).langgraphDriver(host);
    case 'command':
      return (await import('./command.ts')).commandDriver(host);
    default:
      return (await import('./acp/driver.ts')).acpDriver(host);
  }
}

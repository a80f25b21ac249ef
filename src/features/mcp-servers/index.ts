import type { Feature } from '../feature.ts';
import { serversAbility } from './ability.ts';
import { loginEraser } from './directory.ts';
import { LOGIN_MIGRATIONS } from './oauth/logins.ts';
import { Pool } from './pool.ts';
import { serverRoutes } from './routes.ts';

/** The servers of `USE MCP`. Retinue is their client, and offers their tools to every harness among its own. */
export const mcpServers: Feature = {
  name: 'mcp-servers',
  tables: { durable: ['mcpLogins'], migrations: LOGIN_MIGRATIONS },
  open(core) {
    const pool = new Pool(core);
    return {
      ability: serversAbility(core, pool),
      routes: serverRoutes(core),
      eraser: loginEraser(core),
      loops: [pool],
    };
  },
};

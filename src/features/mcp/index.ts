import type { Feature } from '../feature.ts';
import { mcpRoutes } from './routes.ts';
/** Agents as the tools of an MCP server. */
export const mcp: Feature = {
  name: 'mcp',
  open: (core) => ({ routes: mcpRoutes(core) }),
};

import type { Core } from '../../core/core.ts';
import { PageOf } from '../../db/paging.ts';
import type { Route } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import type { Config } from '../../server/config.ts';
import { Finding } from './finding.ts';

export function doctorRoute(core: Core, config: Config): Route {
  return route({
    method: 'GET',
    path: '/api/v1/doctor',
    summary: 'Check the harnesses, logins, sandbox, database and books afresh; calls no model',
    access: 'admin',
    answer: PageOf(Finding),
    async handle() {
      const { diagnose } = await import('./doctor.ts');
      return { items: await diagnose(config, core.harnesses, core), next: null };
    },
  });
}

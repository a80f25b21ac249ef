import type { Core } from '../../core/core.ts';
import { PageOf } from '../../db/paging.ts';
import type { Route } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import type { Config } from '../../server/config.ts';
import { Finding, finding } from './finding.ts';

/** The needs that hold work up, and that no other finding tells of. */
const NOT_DIAGNOSED = ['wait', 'stopped', 'ceiling', 'notification'];

export function doctorRoute(core: Core, config: Config): Route {
  return route({
    method: 'GET',
    path: '/api/v1/doctor',
    summary: 'Check the harnesses, logins, sandbox, database and books afresh; calls no model',
    access: 'admin',
    answer: PageOf(Finding),
    async handle({ user }) {
      const { diagnose } = await import('./doctor.ts');
      const findings = await diagnose(config, core.harnesses, core);

      // A database that is away has a finding of its own.
      const needs = await core.needs.of(user).catch(() => []);
      const waits = needs
        .filter(({ kind }) => NOT_DIAGNOSED.includes(kind))
        .map(({ title, text }) => finding('Work', 'warning', `${title}. ${text}`.trim()));
      return { items: [...findings, ...waits], next: null };
    },
  });
}

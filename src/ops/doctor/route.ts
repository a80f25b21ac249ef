import { PageOf } from '../../http/paging.ts';
import { route } from '../../http/route.ts';
import type { Core, Feature } from '../../features/feature.ts';
import { Finding } from './finding.ts';

export function doctorFeature(core: Core): Feature {
  const findings = route({
    method: 'GET',
    path: '/api/v1/doctor',
    summary: 'Check the harnesses, logins, sandbox, database and books afresh; calls no model',
    access: 'admin',
    answer: PageOf(Finding),
    async handle() {
      const { diagnose } = await import('./doctor.ts');
      return { items: await diagnose(core.config, core.harnesses, core), next: null };
    },
  });
  return { routes: [findings] };
}

import * as z from 'zod';

export const Finding = z
  .object({
    name: z.string(),
    status: z.enum(['ok', 'warning', 'failed']),
    message: z.string().describe('What was found, and then how to mend it'),
  })
  .meta({ id: 'Finding' });
export type Finding = z.infer<typeof Finding>;

export function finding(name: string, status: Finding['status'], message: string): Finding {
  return { name, status, message };
}

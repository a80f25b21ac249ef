import * as z from 'zod';

export const DiagnosticView = z
  .object({
    severity: z.enum(['error', 'warning', 'info']),
    line: z.int(),
    message: z.string(),
    suggestion: z.string().optional(),
  })
  .meta({ id: 'Diagnostic' });

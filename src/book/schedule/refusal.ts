import { Fault } from '../../base/errors.ts';

export function badSchedule(message: string): Fault {
  return new Fault('invalid', 'invalid_schedule', message);
}

import { join } from 'node:path';

export function dataDirOf(projectDir: string): string {
  return join(projectDir, '.retinue');
}

export function demoDirOf(projectDir: string): string {
  return join(dataDirOf(projectDir), 'demo');
}

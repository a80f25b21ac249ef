import type { Tx } from '../database.ts';

export async function knowledge(_tx: Tx): Promise<void> {}

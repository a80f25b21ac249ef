import type { Tx } from '../database.ts';

export async function search(_tx: Tx): Promise<void> {}

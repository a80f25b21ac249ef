import type { Tx } from '../database.ts';

export async function channels(_tx: Tx): Promise<void> {}

import type { Tx } from '../database.ts';

export async function plans(_tx: Tx): Promise<void> {}

// The bytes of files that are attached and not yet sent. Like kept text they outlast a reload, and all tabs share them.

/** They stay here too, for a browser that refuses to store them. */
const inMemory = new Map<string, Blob>();

async function stored<Result>(
  use: (store: typeof import('idb-keyval')) => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await use(await import('idb-keyval'));
  } catch (error) {
    console.warn('The browser does not keep attachments.', error);
    return undefined;
  }
}

export async function keepFile(id: string, file: Blob): Promise<void> {
  inMemory.set(id, file);
  // A picked file only points at the disk, where it may change or go before it is sent.
  await stored(async ({ set }) => set(id, new Blob([await file.arrayBuffer()], { type: file.type })));
}

export async function keptFile(id: string): Promise<Blob | undefined> {
  return (await stored(({ get }) => get<Blob>(id))) ?? inMemory.get(id);
}

export async function dropKeptFiles(ids: string[]): Promise<void> {
  for (const id of ids) inMemory.delete(id);
  if (ids.length > 0) await stored(({ delMany }) => delMany(ids));
}

export async function clearKeptFiles(): Promise<void> {
  await stored(({ clear }) => clear());
}

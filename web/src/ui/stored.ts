// A browser may refuse storage or run out of it. Only signing in needs it, so the rest of the app goes on without.

export function readStored(key: string): string | undefined {
  try {
    return localStorage.getItem(`retinue ${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function writeStored(key: string, value: string | undefined): void {
  try {
    if (value) localStorage.setItem(`retinue ${key}`, value);
    else localStorage.removeItem(`retinue ${key}`);
  } catch (error) {
    console.warn(`The browser did not keep "${key}".`, error);
  }
}

/** Drafts are not for whoever uses this browser next. */
export function clearStored(): void {
  try {
    for (const key of Object.keys(localStorage)) if (key.startsWith('retinue ')) localStorage.removeItem(key);
  } catch {
    // Then nothing was kept.
  }
}

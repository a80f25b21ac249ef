import { readStored, writeStored } from '../ui/stored.ts';

export type Theme = 'system' | 'light' | 'dark';

export function currentTheme(): Theme {
  const stored = readStored('theme');
  return stored === 'light' || stored === 'dark' ? stored : 'system';
}

export function applyTheme(theme = currentTheme()): void {
  writeStored('theme', theme === 'system' ? undefined : theme);
  document.documentElement.dataset.theme = theme;
}

import type { Need } from '../../../src/api.ts';
import { readStored, writeStored } from '../ui/stored.ts';
import workerUrl from './notifier-worker.ts?worker&url';

const WANTED = 'notifications';

/** Browsers offer them only over HTTPS or on localhost, and an iPhone only to an app on its home screen. */
function isOffered(): boolean {
  return 'Notification' in globalThis && 'serviceWorker' in navigator;
}

export function isNotifying(): boolean {
  return !!readStored(WANTED) && isOffered() && Notification.permission === 'granted';
}

export async function startNotifying(): Promise<void> {
  if (!isOffered()) {
    throw new Error('Notifications need an https:// address, and on an iPhone the app on its home screen.');
  }
  if ((await Notification.requestPermission()) !== 'granted') {
    throw new Error(
      'The browser does not allow notifications from here. Allow them in its settings for this site.',
    );
  }
  await activeWorker();
  writeStored(WANTED, 'true');
}

export function stopNotifying(): void {
  writeStored(WANTED, undefined);
}

export function tagOf({ kind, id }: Need): string {
  return `${kind} ${id}`;
}

/** Shows the fresh needs, and takes back those that are dealt with. With the tag, several tabs show each once. */
export async function notify(fresh: Need[], all: Need[]): Promise<void> {
  const worker = await activeWorker();
  const standing = new Set(all.map(tagOf));

  for (const shown of await worker.getNotifications()) if (!standing.has(shown.tag)) shown.close();
  for (const need of fresh) {
    const options = { body: need.text, tag: tagOf(need), data: need.link, icon: '/assets/icon-192.png' };
    await worker.showNotification(need.title, options);
  }
}

async function activeWorker(): Promise<ServiceWorkerRegistration> {
  const registration = await navigator.serviceWorker.register(workerUrl);
  const coming = registration.installing ?? registration.waiting;

  // `serviceWorker.ready` is only for a worker that controls the page.
  while (coming && !registration.active && coming.state !== 'redundant') {
    await new Promise((resolve) => coming.addEventListener('statechange', resolve, { once: true }));
  }
  return registration;
}

// A phone shows a page's notifications only through a service worker. This one handles no request.

interface Tab {
  focus(): Promise<unknown>;
  postMessage(link: string): void;
}

interface Click extends Event {
  notification: Notification;
  waitUntil(work: Promise<unknown>): void;
}

declare const clients: {
  matchAll(options: { type: 'window'; includeUncontrolled: true }): Promise<Tab[]>;
  openWindow(link: string): Promise<unknown>;
};

async function open(link: string): Promise<unknown> {
  const [tab] = await clients.matchAll({ type: 'window', includeUncontrolled: true });
  tab?.postMessage(link);
  return tab ? tab.focus() : clients.openWindow(link);
}

addEventListener('notificationclick', (event) => {
  const click = event as Click;
  click.notification.close();
  click.waitUntil(open(click.notification.data));
});

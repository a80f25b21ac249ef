import { type Setup, testServer } from '../../support/server.ts';

/** A server whose agent has one webhook. */
export async function withHook(fields: object = {}, setup: Setup = {}) {
  const server = await testServer(setup);
  const hook = await server.api.post('agents/helper/hooks', { label: 'alerts', ...fields });

  const call = async (body: string | Uint8Array | FormData, headers = {}) => {
    // A restart changes the port.
    const response = await fetch(server.api.url + new URL(hook.url).pathname, {
      method: 'POST',
      body,
      headers,
    });
    return { status: response.status, headers: response.headers, ...JSON.parse(await response.text()) };
  };
  return {
    ...server,
    hook,
    call,
    send: (body: unknown, headers = {}) => call(JSON.stringify(body), headers),
    /** Newest first. */
    deliveries: async () => (await server.api.get(`hooks/${hook.id}/deliveries?limit=1000`)).items,
  };
}

import { Api } from './api.ts';

export const PASSWORD = 'correct horse';

/** Adds a user, and returns the API as they call it with a key of their own. */
export async function addPerson(admin: Api, name: string, role = 'member') {
  await admin.post('users', { name, role });
  return new Api(admin.url, (await admin.post('keys', { label: 'tests', user: name })).key);
}

/** Signs in as a browser does. `call` sends the cookie and the proof, and no key. */
export async function signIn(url: string, name: string, password = PASSWORD, headers = {}) {
  const response = await fetch(`${url}/api/v1/session`, {
    method: 'POST',
    headers,
    body: JSON.stringify({ name, password }),
  });
  const setCookie = response.headers.get('set-cookie') ?? '';
  const cookie = setCookie.split(';')[0] ?? '';
  const session = { cookie, 'retinue-proof': response.headers.get('retinue-proof') ?? '' };
  const call = (method: string, path: string, body?: unknown) =>
    new Api(url, '').call(method, path, body, session);
  return { status: response.status, body: JSON.parse(await response.text()), setCookie, session, call };
}

/** Asks for what the sign-in page asks for, once a link has opened it. */
export function followLink(link: string) {
  const { origin, searchParams } = new URL(link);
  return fetch(`${origin}/api/v1/session/link`, {
    method: 'POST',
    body: JSON.stringify({ token: searchParams.get('token') }),
  });
}

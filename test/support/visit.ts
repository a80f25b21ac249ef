/** Follows a link as a browser would, and gives a way to ask for more of the project's pages. */
export async function visit(link: string, key: string) {
  const opened = await fetch(link, { redirect: 'manual', headers: { authorization: `Bearer ${key}` } });
  const entrance = opened.headers.get('location') ?? '';
  const pass = (await fetch(entrance, { redirect: 'manual' })).headers.getSetCookie()[0]?.split(';')[0];
  const { origin } = new URL(entrance);

  const cookie = `retinue_4440=session; ${pass}; theme=light`;
  const get = (path: string, headers = {}) =>
    fetch(origin + path, { redirect: 'manual', headers: { cookie, ...headers } });
  return { entrance, origin, cookie, get, json: async () => JSON.parse(await (await get('/')).text()) };
}

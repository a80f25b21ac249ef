import querystring from 'node:querystring';

const CODE = /^ *(```|~~~)[\s\S]*?(?:^ *\1|(?![\s\S]))|`[^`\n]+`/gm;
/** Bounded, so that no reply takes long to search. */
const TARGET =
  /\]\( ?(?:<([^<>\n]{1,1000})>|((?:[^\s()]|\([^\s()]{0,100}\)){1,1000}))(?: "[^"\n]{0,200}")? ?\)/g;
/** As models write a file's address. */
const LOCAL_SCHEME = /^(file:\/\/|sandbox:)/;
const OUTSIDE = /^([a-z][a-z\d+-]+:(?!\d)|\/\/|#)/i;
const PLACE_IN_FILE = /(#.*|(:\d+){1,2})$/;

/** The paths that the Markdown links and images of a reply lead to, each once. A link in code is an example. */
export function linkedPaths(reply: string): string[] {
  if (!reply.includes('](')) return [];

  const paths = [...reply.replace(CODE, '').matchAll(TARGET)]
    .map(([, bracketed, bare]) => (bracketed ?? bare ?? '').replace(LOCAL_SCHEME, ''))
    .filter((target) => !OUTSIDE.test(target))
    .map((target) => querystring.unescape(target.replace(PLACE_IN_FILE, '')));
  return [...new Set(paths)];
}

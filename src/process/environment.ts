export type Environment = Readonly<Record<string, string | undefined>>;

/** What any program needs to find its tools, its home, its locale and the network. None is a secret of ours. */
const ALLOWED =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+|(HTTPS?|NO|ALL)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|SYSTEMROOT|COMSPEC|PATHEXT|USERPROFILE|(LOCAL)?APPDATA|TE?MP)$/i;

/** The environment for a child: the allow-list, and the further variables named. */
export function allowedEnvironment(source: Environment, names: readonly string[] = []): Environment {
  const isAllowed = (name: string): boolean => ALLOWED.test(name) || names.includes(name);
  return Object.fromEntries(Object.entries(source).filter(([name]) => isAllowed(name)));
}

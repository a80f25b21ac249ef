/** The value of an `Authorization` header for `user:password`. */
export function basicAuth(login: string | Buffer): string {
  return `Basic ${Buffer.from(login).toString('base64')}`;
}

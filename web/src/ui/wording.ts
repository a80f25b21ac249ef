// The server words a notice once, for logs, terminals and chat apps too. Here it is put for whoever reads it.

const ISO_TIME = /\b\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z/g;
/** Such as "Mon, 4 Jan 2027, 09:00 (Europe/Prague)". */
const ZONED_TIME = /\b[A-Z][a-z]{2},? (\d\d? [A-Z][a-z]{2})t? (\d{4}),? (\d\d:\d\d) \(([\w/+-]+)\)/g;

const SENTENCE_END = /(?<=[.?]"?) (?=[A-Z])/;
/** Advice that takes a shell, the server's files or an admin's pages. */
const FOR_ADMINS =
  /"retinue [a-z]|\b[Rr]un "|\.env\b|\.book\b| in the book\b|\b[A-Z]+_(?:API_KEY|BASE_URL)\b|Settings, /;
/** The app has a button wherever this can be done. */
const RUN_RESUME = / Run "retinue resume[^"]*"\./g;

interface Reader {
  isAdmin: boolean;
  /** Writes a time in the reader's zone. */
  timeOf(iso: string): string;
}

export function wordedFor({ isAdmin, timeOf }: Reader, text: string): string {
  const timed = text
    .replace(ISO_TIME, (iso) => (Number.isNaN(Date.parse(iso)) ? iso : timeOf(iso)))
    .replace(ZONED_TIME, (whole, day, year, time, zone) => {
      try {
        return timeOf(instantOf(Date.parse(`${day} ${year} ${time} UTC`), zone));
      } catch {
        // It only looked like a time, or this browser does not know the zone.
        return whole;
      }
    });

  if (isAdmin)
    return timed.replace(RUN_RESUME, '').replace('with "retinue doctor"', 'under Settings, Health');
  if (!FOR_ADMINS.test(timed)) return timed;

  const kept = timed.split(SENTENCE_END).filter((sentence) => !FOR_ADMINS.test(sentence));
  return [...kept, 'Ask an admin to look into it.'].join(' ');
}

/** `wall` is the time on the zone's clocks, read as if it were UTC. */
function instantOf(wall: number, timeZone: string): string {
  const offsetAt = (instant: number): number =>
    Date.parse(`${new Date(instant).toLocaleString('sv-SE', { timeZone }).replace(' ', 'T')}Z`) - instant;
  return new Date(wall - offsetAt(wall - offsetAt(wall))).toISOString();
}

import { existsSync, readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { getHeapCodeStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Calendar } from './calendar.ts';
import { measureDisk, type Store } from './disk.ts';
import { World } from './world.ts';

export interface Week {
  /** How many had passed at its end. */
  days: number;
  turns: number;
  tokensPerWakeUp: number;
  cpuMsPerTurn: number;
  memoryBytes: number;
  disk: Map<string, Store>;
}

/** Runs the days, and measures after each seventh and the last. `faults` says what went wrong on the way. */
export async function soak(days: number, onWeek: (week: Week) => void = () => {}) {
  const world = new World();
  const interrupt = () => void world.dispose().finally(() => process.exit(130));
  process.once('SIGINT', interrupt);

  try {
    await world.open();
    const calendar = new Calendar(world);
    await calendar.begin();

    const weeks: Week[] = [];
    while (world.day < days) {
      const week = await passWeek(world, calendar, Math.min(world.day + 7, days));
      weeks.push(week);
      onWeek(week);
    }
    return { weeks, faults: [...world.errors, ...(await undoneWork(world))] };
  } finally {
    process.off('SIGINT', interrupt);
    await world.dispose();
  }
}

async function passWeek(world: World, calendar: Calendar, days: number): Promise<Week> {
  const [since, cpuBefore] = [world.clock.now(), cpuMs()];
  while (world.day < days) await calendar.passDay();
  const cpu = cpuMs() - cpuBefore;

  const [{ turns = 0, wakeUps = 0, tokens = 0 } = {}] = await world.rows<Record<string, number>>(`
    select count(*) as turns, total(source = 'wake-up') as "wakeUps",
      total((select sum("freshTokens" + "cachedTokens") from spend where "turnId" = turns.id and turns.source = 'wake-up')) as tokens
    from turns where "endedAt" > ${since}`);

  return {
    days,
    turns,
    tokensPerWakeUp: tokens / wakeUps,
    cpuMsPerTurn: cpu / turns,
    memoryBytes: await liveBytes(),
    disk: await measureDisk(world),
  };
}

/** A server that did nothing would be flat too. */
async function undoneWork(world: World) {
  const rows = await world.rows<{ fault: string }>(`
    select 'a turn is ' || state || ': ' || coalesce("errorMessage", source) as fault from turns where state <> 'answered'
    union select 'a call of ' || name || ' failed: ' || result from "toolCalls" where state <> 'done'
    union select 'a message was not delivered: ' || coalesce(error, address) from deliveries
    union select 'no turn came from the source ' || column1
      from (values ('person'), ('wake-up'), ('webhook'), ('teammate'), ('delegation'), ('answer'), ('result'))
      where column1 not in (select source from turns)
    union select 'no change was merged' where not exists (select 1 from changes where state = 'merged')`);
  return rows.map(({ fault }) => fault);
}

/** With that of the children that have ended, such as git, where Linux tells it in hundredths of a second. */
function cpuMs() {
  const { user, system } = process.cpuUsage();
  const stat = existsSync('/proc/self/stat') ? readFileSync('/proc/self/stat', 'utf8') : '';
  const children = stat.slice(stat.lastIndexOf(')')).split(' ').slice(14, 16);
  return (user + system) / 1000 + 10 * children.reduce((sum, ticks) => sum + Number(ticks), 0);
}

/** Objects and buffers after a collection. Compiled code is left out, since it grows for as long as V8 optimises. */
async function liveBytes() {
  setFlagsFromString('--expose-gc');
  const collect: () => void = runInNewContext('gc');
  // Finalizers run between collections, and free more.
  for (let round = 0; round < 3; round++) await setImmediate(collect());

  const { heapUsed, arrayBuffers } = process.memoryUsage();
  const compiled = getHeapCodeStatistics();
  return heapUsed + arrayBuffers - compiled.code_and_metadata_size - compiled.bytecode_and_metadata_size;
}

import type { ChangeView } from '../../src/api.ts';
import { DAY_MS, HOUR_MS } from '../../src/base/clock.ts';
import { usageLimit } from '../support/unattended.ts';
import type { World } from './world.ts';

const STEP_HOURS = 2;
const PERSON = 11;
/** Nine weeks have none, since a restart would hide what leaks. */
const RESTART_DAYS = [1, 4, 71, 78];
/** By the hour. */
const ALERTS: Record<number, string> = { 8: 'critical', 16: 'minor' };
const MODEL_DOWN = { status: 503, body: { error: { message: 'Service Unavailable' } } };
const TELEGRAM_DOWN = { status: 502, description: 'Bad Gateway' };

/** What people and the outside world do to the server. Every week is alike, so that weeks can be compared. */
export class Calendar {
  readonly #hookPaths: string[] = [];

  constructor(private readonly world: World) {}

  async begin() {
    const { api } = this.world;
    await this.#say((await api.post('me/pairing-codes')).code);

    const rules = { label: 'alerts', instructions: 'Triage this.', when: "body.level != 'debug'" };
    for (const [index, subject] of [undefined, 'body.incident'].entries()) {
      const { url } = await api.post(`agents/triager${index}/hooks`, { ...rules, subject });
      this.#hookPaths.push(new URL(url).pathname);
    }
  }

  async passDay() {
    const { world } = this;
    const { clock, day } = world;
    const midnight = clock.now() - (clock.now() % DAY_MS);

    for (let hour = STEP_HOURS; hour <= 24; hour += STEP_HOURS) {
      const isDown = RESTART_DAYS.includes(day) && hour === 22;
      if (isDown) await world.stop();
      this.#setWeather(day % 7, hour);

      // Half past, when what was planned for the hour is due.
      clock.advance(midnight + (hour + 0.5) * HOUR_MS - clock.now());
      if (isDown) await world.start();
      await world.settle();
      await this.#act(day, hour);
    }

    // The mock's own records would count as the server's memory.
    world.bot.calls.length = 0;
    world.bot.sent.length = 0;
  }

  /** The model is down on Monday morning, its quota is spent on Tuesday, and Telegram refuses sends on Wednesday. */
  #setWeather(weekday: number, hour: number) {
    const { world } = this;
    const isMorning = hour >= 4 && hour <= 8;

    world.refusal = isMorning ? [MODEL_DOWN, usageLimit(3 * 3600)][weekday] : undefined;
    world.bot.mishap = (method) =>
      isMorning && weekday === 2 && method === 'sendMessage' ? TELEGRAM_DOWN : undefined;
  }

  async #act(day: number, hour: number) {
    const { api, bot } = this.world;

    if (hour % 4 === 0) await this.#alert(ALERTS[hour] ?? 'debug', `${day}-${hour}`);
    if (hour === 14) {
      if (day % 7 === 0) await this.#say('/new');
      await this.#say('What is new?');
      bot.write(1000 + day, 'A stranger writes.');
    }
    if (hour === 16) {
      for (const { id } of (await api.get('questions')).items) {
        await api.post(`questions/${id}`, { answer: 'The last one.' });
      }
      const changes: ChangeView[] = (await api.get('changes?state=active')).items;
      for (const { id, head } of changes) {
        await api.post(`changes/${id}/${day % 7 < 2 ? 'merge' : 'discard'}`, { head });
      }
    }
    await this.world.settle();
  }

  /** A critical alert is reported, a minor one is not worth a report, and a webhook's rule drops the rest. */
  async #alert(level: string, incident: string) {
    const body = { level, incident, trace: 'at a frame of the stack '.repeat(80) };
    for (const path of this.#hookPaths) await this.world.api.post(path, body);
  }

  async #say(text: string) {
    this.world.bot.write(PERSON, text);
    await this.world.settle();
  }
}

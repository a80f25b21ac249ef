import { approvalClosed } from '../../core/approvals/approval.ts';
import { approvalRequested } from '../../core/approvals/decide.ts';
import type { Core } from '../../core/core.ts';
import { errandClosed, errandOpened } from '../../core/errands/errand.ts';
import type { Parcel, Refusal } from '../../core/outbox/carrier.ts';
import { deliveryGivenUp } from '../../core/outbox/outbox.ts';
import { turnEnded } from '../../core/turns/end.ts';
import { on } from '../../db/signals.ts';
import type { Feature, Service } from '../feature.ts';
import { askAdmins, closeApproval } from './approvals.ts';
import { channelNeeds } from './connections.ts';
import { forward } from './forward.ts';
import { serviceAt } from './letters.ts';
import { CHANNEL_MIGRATIONS } from './migrations.ts';
import { noteUndelivered, postOutcome, usesChannels } from './outcomes.ts';
import { closeQuestion, putQuestion } from './questions.ts';
import { channelRoutes } from './routes.ts';
import { TITLES } from './services.ts';
import type { Switchboard } from './switchboard.ts';

/** What `NOTIFY` needs of the channels. */
export interface Reach {
  /** Passes on a notification whose address is `@name`. */
  forward(parcel: Parcel): Promise<Refusal | undefined>;
  /** All that may be shown of an address, if it is a channel's. */
  describe(address: string): string | undefined;
}

/** `CHANNEL`: people talk to an agent from another service. `channel.ts` says what such a service's folder provides. */
export const channels: Feature<Reach> = {
  name: 'channels',
  tables: {
    durable: [
      'connections',
      'botCursors',
      'pairingCodes',
      'pairings',
      'homes',
      'headings',
      'bindings',
      'arrivals',
      'letters',
      'prompts',
      'drafts',
    ],
    migrations: CHANNEL_MIGRATIONS,
  },

  open(core) {
    const switchboard = onDemand(core);
    const describe = (address: string): string | undefined => {
      const service = serviceAt(address);
      return service && TITLES[service];
    };

    return {
      routes: channelRoutes(core),
      needs: (user) => (usesChannels(core) ? channelNeeds(core, user) : []),
      carrier: {
        serves: (address) => !!serviceAt(address),
        describe: (address) => describe(address) ?? '',
        send: async (parcel, signal) => (await switchboard.load()).send(parcel, signal),
      },
      handlers: [
        on(turnEnded, (tx, { turn, reply }) => postOutcome(tx, core, turn, reply)),
        on(approvalRequested, async (tx, { approval, turn }) => {
          if (usesChannels(core)) await askAdmins(tx, core, approval, turn);
        }),
        on(approvalClosed, async (tx, approval) => {
          if (usesChannels(core)) await closeApproval(tx, approval);
        }),
        on(errandOpened, async (tx, errand) => {
          if (errand.kind === 'question' && usesChannels(core)) await putQuestion(tx, core, errand);
        }),
        on(errandClosed, async (tx, errand) => {
          if (errand.kind === 'question' && usesChannels(core)) await closeQuestion(tx, errand);
        }),
        on(deliveryGivenUp, noteUndelivered),
      ],
      loops: core.config.role === 'server' ? [switchboard] : [],
      offers: { forward: (parcel) => core.db.write((tx) => forward(tx, core, parcel)), describe },
    };
  },
};

/** Nothing that listens or sends is loaded before a book names a channel. */
function onDemand(core: Core): Service & { load(): Promise<Switchboard> } {
  let loaded: Promise<Switchboard> | undefined;
  let isStopped = false;

  const load = (): Promise<Switchboard> => {
    loaded ??= import('./switchboard.ts').then(({ Switchboard }) => new Switchboard(core));
    return loaded;
  };
  const loadIfUsed = (): void => {
    if (!isStopped && usesChannels(core))
      load().catch((error) => core.log.error('Channels cannot start', error));
  };

  return {
    load,
    start() {
      core.agents.mirror.onChange(loadIfUsed);
      loadIfUsed();
    },
    async stop() {
      isStopped = true;
      await (await loaded)?.stop();
    },
  };
}

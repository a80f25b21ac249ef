import type { InitializeRequest, NewSessionRequest } from '@agentclientprotocol/sdk';
import type { Failure, SessionSpec, TurnRequest } from '../contract.ts';
import { HarnessError } from '../warm-session.ts';
import { onTheWire } from './mcp.ts';
import type { Profile } from './profile.ts';
import { Greeting, PROTOCOL_VERSION, SessionState } from './protocol.ts';

export interface Peer {
  profile: Profile;
  spec: SessionSpec;
  /** Rejects with a `HarnessError`, of the kind `otherwise` unless the harness's refusal shows another. */
  call(method: string, params: object, otherwise?: Failure['kind']): Promise<unknown>;
}

type Warn = (message: string) => void;

export interface Opened {
  sessionId: string;
  claimsImages: boolean;
}

/** Greets the harness, opens or resumes the conversation, and applies the book's choices. */
export async function handshake(peer: Peer, { conversationId, emit }: TurnRequest): Promise<Opened> {
  const { title } = peer.profile;
  const warn: Warn = (message) => emit({ type: 'warning', message });

  // With no file system or terminal of ours on offer, the harness uses its own, inside the sandbox.
  const hello = { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} } satisfies InitializeRequest;
  const { data: greeting } = Greeting.safeParse(await peer.call('initialize', hello));
  if (greeting?.protocolVersion !== PROTOCOL_VERSION) {
    throw new HarnessError(
      'misconfigured',
      `${title} does not speak version 1 of ACP. Check its version and flags.`,
    );
  }

  const { loadSession, sessionCapabilities, mcpCapabilities } = greeting.agentCapabilities ?? {};
  const place = placeOf(peer, mcpCapabilities?.http ?? false);
  const resume = sessionCapabilities?.resume ? 'session/resume' : loadSession && 'session/load';

  let opened: unknown;
  if (!conversationId) opened = await peer.call('session/new', place);
  else if (resume) {
    opened = await peer.call(resume, { ...place, sessionId: conversationId }, 'conversation-lost');
  } else throw new HarnessError('conversation-lost', `${title} cannot resume a conversation.`);

  const state = SessionState.parse(opened);
  const sessionId = conversationId ?? state.sessionId;
  if (!sessionId) {
    throw new HarnessError('crash', `${title} opened a conversation with no id. Check its version.`);
  }
  if (!conversationId) emit({ type: 'conversation', id: sessionId });

  // The levels on offer depend on the model.
  await chooseThinking(peer, sessionId, await chooseModel(peer, sessionId, state, warn), warn);
  return { sessionId, claimsImages: greeting.agentCapabilities?.promptCapabilities?.image ?? false };
}

function placeOf({ profile, spec }: Peer, speaksHttp: boolean): NewSessionRequest {
  const mcpServers = profile.setAtLaunch.includes('our-tools') ? [] : [onTheWire(spec, speaksHttp)];
  return { cwd: spec.workspace, mcpServers };
}

async function chooseModel(
  peer: Peer,
  sessionId: string,
  state: SessionState,
  warn: Warn,
): Promise<SessionState> {
  const { name } = peer.spec.model;
  if (name === null || peer.profile.setAtLaunch.includes('model')) return state;

  const option = state.configOptions?.find(({ category }) => category === 'model');
  if (option) return setOption(peer, sessionId, option.id, name);

  if (state.models) await peer.call('session/set_model', { sessionId, modelId: name }, 'misconfigured');
  else warn(`${peer.profile.title} offers no choice of model, so it ignores ${name}.`);
  return state;
}

async function chooseThinking(peer: Peer, sessionId: string, state: SessionState, warn: Warn): Promise<void> {
  const { thinking } = peer.spec;
  if (thinking === null || peer.profile.setAtLaunch.includes('thinking')) return;

  const option = state.configOptions?.find(({ category }) => category === 'thought_level');
  const levels = option?.options?.flatMap((choice) => choice.options ?? choice).map(({ value }) => value);

  if (option && levels?.includes(thinking)) await setOption(peer, sessionId, option.id, thinking);
  else warn(`${peer.profile.title} does not offer the thinking level ${thinking} here, so it uses its own.`);
}

async function setOption(
  peer: Peer,
  sessionId: string,
  configId: string,
  value: string,
): Promise<SessionState> {
  return SessionState.parse(
    await peer.call('session/set_config_option', { sessionId, configId, value }, 'misconfigured'),
  );
}

import type { ThreadState } from '@langchain/langgraph-sdk';
import type { Client } from '@langchain/langgraph-sdk/client';
import * as z from 'zod';
import { SECOND_MS } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { failed, type Outcome, type SessionSpec, type TurnRequest } from '../contract.ts';
import { breakdownOf, isOverflow } from '../model-error.ts';
import { inputOf, RunReader } from './messages.ts';
import { clientOf, type Endpoint, OUR_THREAD } from './threads.ts';

/** Where a run begins. A checkpoint is named only to go back past what an unfinished attempt left. */
interface Place {
  threadId: string;
  checkpointId?: string;
  /** The thread as it is there, unless it is new. */
  state?: ThreadState;
}

const CANCEL_MS = 5 * SECOND_MS;
const Refusal = z.object({ status: z.int() });

/** Runs one turn on a LangGraph server. A conversation is a thread, as of the checkpoint of its last reply. */
export async function runTurn(endpoint: Endpoint, spec: SessionSpec, request: TurnRequest): Promise<Outcome> {
  const client = clientOf(endpoint);

  let place: Place | undefined;
  try {
    place = await findPlace(client, request);
    if (!place) return failed('conversation-lost', "The LangGraph server no longer has this chat's thread.");
    return await stream(client, endpoint.name, place, spec, request);
  } catch (error) {
    return request.signal.aborted ? { type: 'aborted' } : outcomeOf(endpoint, error, place !== undefined);
  }
}

/** After a crash the server may lack the thread, or have it only as it was some turns ago. */
async function findPlace(
  { threads }: Client,
  { conversationId, signal }: TurnRequest,
): Promise<Place | undefined> {
  if (!conversationId)
    return { threadId: (await threads.create({ metadata: OUR_THREAD, signal })).thread_id };

  const [threadId = '', checkpointId] = conversationId.split(' ');
  try {
    const latest = await threads.getState(threadId, undefined, { subgraphs: true, signal });
    if (latest.checkpoint?.checkpoint_id === checkpointId) return { threadId, state: latest };

    const earlier = await threads.getState(threadId, checkpointId, { subgraphs: true, signal });
    return earlier.created_at ? { threadId, checkpointId, state: earlier } : undefined;
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}

async function stream(
  { runs, threads }: Client,
  graphName: string,
  place: Place,
  spec: SessionSpec,
  request: TurnRequest,
): Promise<Outcome> {
  const { threadId, checkpointId, state } = place;
  const { context, signal } = request;
  const { instructions, workspace, toolServer, model } = spec;
  const reader = new RunReader(request, valuesOf(state));
  let runId: string | undefined;

  const events = runs.stream(threadId, graphName, {
    ...(isAnswer(place, request)
      ? { command: { resume: request.text } }
      : { input: { messages: inputOf(spec, request) } }),
    config: {
      configurable: { retinue: { instructions, context, workspace, model: model.name, tools: toolServer } },
    },
    streamMode: ['messages-tuple', 'updates'],
    // Otherwise a subgraph's tool calls are told only at its end, after the reply that they led to.
    streamSubgraphs: true,
    checkpointId,
    multitaskStrategy: 'interrupt',
    onDisconnect: 'cancel',
    signal,
  });

  try {
    for await (const part of events) {
      if (isOfKind(part, 'metadata')) runId = part.data.run_id;
      else if (isOfKind(part, 'messages')) reader.readPiece(part.data[0]);
      else if (isOfKind(part, 'updates')) reader.readUpdates(part.data);
      else if (isOfKind(part, 'error'))
        return outcomeOfGraphError(String(part.data.message || part.data.error));
    }
  } finally {
    if (signal.aborted && runId) {
      // Hanging up cancels it too. Asking lets us wait until it has stopped.
      await runs
        .cancel(threadId, runId, true, 'interrupt', { signal: AbortSignal.timeout(CANCEL_MS) })
        .catch(() => {});
    }
  }

  const { values, tasks, checkpoint } = await threads.getState(threadId, undefined, { signal });
  const questions = tasks.flatMap(({ interrupts }) => interrupts ?? []).map(({ value }) => value);
  if (questions.length === 0 && tasks.length > 0) {
    return failed('crash', 'The graph was stopped before its end.');
  }

  const outcome = reader.readEnd(values, questions);
  request.emit({ type: 'conversation', id: `${threadId} ${checkpoint.checkpoint_id}` });
  return outcome;
}

/**
 * Whether the message answers what the graph stopped to ask. LangGraph keeps the first answer that it acted on. That
 * suits a retry, but after a message that was cancelled or failed, it would take the old "yes" for the new "no".
 */
function isAnswer({ checkpointId, state }: Place, { history }: TurnRequest): boolean {
  const tasks = state?.tasks ?? [];
  const wasTried = checkpointId !== undefined || tasks.some(({ error }) => error);
  const hasOtherAnswer = wasTried && history.some(({ role }) => role === 'user');
  return !hasOtherAnswer && tasks.some(({ interrupts }) => interrupts?.length > 0);
}

/** The events of a subgraph have its path after their kind. */
function isOfKind<Part extends { event: string }, Kind extends string>(
  part: Part,
  kind: Kind,
): part is Extract<Part, { event: Kind | `${Kind}|${string}` }> {
  return part.event.split('|')[0] === kind;
}

/** What the graph holds, and each subgraph that stopped to ask something. */
function valuesOf(state: ThreadState | null | undefined): unknown[] {
  return state ? [state.values, ...(state.tasks ?? []).flatMap((task) => valuesOf(task.state))] : [];
}

/** Any other kind would be a guess: a refused key or connection may be that of one of the graph's own tools. */
function outcomeOfGraphError(text: string): Outcome {
  return failed(isOverflow(text) ? 'context-overflow' : 'crash', `The graph failed: ${text}`);
}

function outcomeOf({ url, name }: Endpoint, error: unknown, hasBegun: boolean): Outcome {
  const server = `The LangGraph server at ${url}`;
  const cause = messageOf(error);

  switch (statusOf(error)) {
    case 401:
    case 403:
      return failed(
        'not-signed-in',
        `${server} refused us (${cause}). Set LANGGRAPH_API_KEY, and name it after ENV in the book.`,
      );
    case 404:
    case 422:
      return failed(
        'misconfigured',
        `${server} cannot run the graph "${name}" (${cause}). Correct the HARNESS line.`,
      );
    case 429:
      return failed('rate-limit', `${server} is busy (${cause}).`);
    default: {
      // Once the run has begun, it may be what took the server down.
      const kind = hasBegun ? 'crash' : breakdownOf({ text: cause, status: statusOf(error) });
      return failed(kind, `${server} did not finish the turn (${cause}). Check that it is running.`);
    }
  }
}

function statusOf(error: unknown): number | undefined {
  return Refusal.safeParse(error).data?.status;
}

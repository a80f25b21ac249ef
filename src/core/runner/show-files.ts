import { readFile } from 'node:fs/promises';
import { codeOf, Fault } from '../../base/errors.ts';
import { asBase64Image, fitForModel, isImageName } from '../../base/images/fit.ts';
import { replaceFile } from '../../base/replace-file.ts';
import type { AttachedFile, HistoryMessage, ToolImage, TurnRequest } from '../../harness/contract.ts';
import { bytesPathOf, type StoredFile } from '../chats/files.ts';
import type { AttemptRow } from '../turns/attempts.ts';
import type { PastMessage } from '../turns/history.ts';
import type { LiveAttempt } from './live-attempt.ts';

const IMAGE_TOKENS = 1600;
/** A bare model is sent them again at every call. It can read an older one from its path. */
const RECENT_IMAGES = 8;
/** After as many, the images may be what the harness dies of. */
const MOST_CRASHES = 2;

export interface Showing {
  dataDir: string;
  attempt: LiveAttempt;
  earlier: AttemptRow[];
  windowTokens: number;
}

/** The files of a message and of its history, as the harness takes them. The chat is told of an image left out. */
export async function showFiles(
  showing: Showing,
  files: StoredFile[],
  past: PastMessage[] = [],
): Promise<Pick<TurnRequest, 'files' | 'images' | 'history'>> {
  const { attempt, windowTokens } = showing;
  const own = imagesAmong(files);
  const obstacle = obstacleOf(showing);
  if (obstacle && own.length > 0) attempt.warn(obstacle);

  // Half of the window is the history's, and a quarter the images'.
  const room = obstacle ? 0 : Math.max(Math.floor(windowTokens / 4 / IMAGE_TOKENS), 1);
  if (room > 0 && own.length > room) {
    attempt.warn(
      `The model's window has room for ${room} of these images. It is given the paths of the rest.`,
    );
  }
  const older = past.flatMap(({ role, files = [] }) => (role === 'user' ? imagesAmong(files) : [])).reverse();
  const wanted = [...own, ...older].slice(0, Math.min(room, Math.max(own.length, RECENT_IMAGES)));

  const shown = new Map<StoredFile, ToolImage>();
  for (const file of wanted) {
    try {
      shown.set(file, asBase64Image(await fitted(showing, file)));
    } catch (error) {
      if (!(error instanceof Fault) && codeOf(error) !== 'ENOENT') throw error;
      const cause =
        error instanceof Fault ? error.message : 'The file is gone from the server. Attach it again.';
      if (own.includes(file)) attempt.warn(`The agent is given only the path of "${file.name}". ${cause}`);
    }
  }

  const partsOf = (attached: StoredFile[] = []): Pick<HistoryMessage, 'files' | 'images'> => {
    const images = attached.flatMap((file) => shown.get(file) ?? []);
    return {
      ...(attached.length > 0 && { files: attached.map(asAttached) }),
      ...(images.length > 0 && { images }),
    };
  };
  return {
    ...partsOf(files),
    history: past.map(({ role, text, files }) => ({ role, text, ...partsOf(files) })),
  };
}

function obstacleOf({ attempt: { capabilities, target }, earlier }: Showing): string | undefined {
  if (!capabilities.takesImages)
    return "This agent's harness cannot be shown images, so it is given their paths.";

  const crashes = earlier.filter(
    ({ harness, errorCode }) => harness === target.name && errorCode === 'crash',
  );
  return crashes.length >= MOST_CRASHES
    ? 'The harness kept failing, so it is now given only the paths of the images.'
    : undefined;
}

function imagesAmong(files: StoredFile[]): StoredFile[] {
  return files.filter(({ name }) => isImageName(name));
}

function asAttached({ path, name, mediaType }: StoredFile): AttachedFile {
  return { path, name, mediaType };
}

/** Scaled once, and kept beside the original for later turns and other nodes. */
async function fitted({ dataDir, attempt }: Showing, file: StoredFile): Promise<Buffer> {
  const original = bytesPathOf(dataDir, file);
  const kept = `${original}.scaled`;

  return readFile(kept).catch(async () => {
    const bytes = await fitForModel(await readFile(original), attempt.signal);
    replaceFile(kept, bytes);
    return bytes;
  });
}

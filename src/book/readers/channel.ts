import { CHANNEL_VARIABLES, type ChannelLine, SERVICES } from '../definition.ts';
import { mistake } from '../mistake.ts';
import { isUrl } from '../references.ts';
import type { Reader } from './reader.ts';

const VARIABLE = /^\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))$/;

/** Any word of the line may be a token that was pasted, so no message repeats one. */
export const readChannel: Reader = (content, { block, volume, at }) => {
  const [name = '', ...words] = content.split(/\s+/);
  const service = SERVICES.find((known) => known === name.toLowerCase());
  if (!service) {
    throw mistake(`CHANNEL begins with telegram, slack or email, as in "${exampleOf('telegram')}".`);
  }

  const isOption = (word: string): boolean => service !== 'email' && word.startsWith('api=');
  const variables = words
    .filter((word) => !isOption(word))
    .map((word) => VARIABLE.exec(word)?.slice(1).join('') ?? '');
  if (variables.length !== CHANNEL_VARIABLES[service].length || variables.includes('')) {
    throw mistake(`Write this line as "${exampleOf(service)}", and put the values in .env.`);
  }

  const api = words.findLast(isOption)?.replace(/^api="?|\/*"?$/g, '') ?? null;
  if (api !== null && !(isUrl(api) && URL.canParse(api) && !/[@?#]/.test(api))) {
    throw mistake('api= takes the plain address of another server, as in "api=http://localhost:8081".');
  }

  const isRepeated = volume.book.blocks
    .slice(0, at)
    .some(({ keyword, content }) => keyword === block.keyword && content.toLowerCase().startsWith(service));
  if (isRepeated) throw mistake(`An agent has one CHANNEL for ${service}. Remove one of the lines.`);

  return ({ definition }) => definition.channels.push({ service, variables, api });
};

export function exampleOf(
  service: ChannelLine['service'],
  variables: readonly string[] = CHANNEL_VARIABLES[service],
): string {
  return `CHANNEL ${service} ${variables.map((name) => `$${name}`).join(' ')}`;
}

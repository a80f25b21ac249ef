import OpenAI from 'openai';
import type { Api } from '../../support/api.ts';
import { typed } from '../../support/cue.ts';
import type { ModelRequest, Script } from '../../support/model.ts';

export const clientOf = ({ url, key }: Api, base = '/v1') => new OpenAI({ baseURL: url + base, apiKey: key });
export const completionsOf = (api: Api, base?: string) => clientOf(api, base).chat.completions;

export const echo: Script = (request) => `Re: ${typed(request)}`;

export const chatsOf = async (api: Api) => (await api.get('agents/helper/chats')).items;

/** What the model was given between its instructions and the message to answer. */
export const historyIn = (request?: ModelRequest) =>
  request?.body.messages.slice(1, -1).map(({ content }) => content);

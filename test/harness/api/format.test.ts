import { expect, test } from 'vitest';
import { noteTool } from '../rig.ts';
import { ANSWERED } from './agent.ts';
import { vllm } from './vendors/chat-dialects.ts';
import { ollama } from './vendors/ollama.ts';
import { openAi } from './vendors/openai.ts';
import { vendorServer } from './vendors/vendor.ts';

const schema = { type: 'object', properties: { city: { type: 'string' } } };
const format = { schema, isStrict: false };
const NO_TOOLS = { model: { hasTools: false } };

test.each([
  [
    openAi,
    { text: { format: { type: 'json_schema', schema, strict: false } } },
    { text: { format: { type: 'json_object' } } },
  ],
  [
    vllm,
    { response_format: { type: 'json_schema', json_schema: { schema } } },
    { response_format: { type: 'json_object' } },
  ],
  [ollama, { format: schema }, { format: 'json' }],
])('$0.name is told a format in its own words', async (vendor, ofSchema, ofAnyObject) => {
  const { agent, accepted } = await vendorServer(vendor, '{}');
  await agent(NO_TOOLS).ask('Go', { format });
  await agent(NO_TOOLS).ask('Go', { format: { isStrict: false } });

  expect(accepted).toMatchObject([ofSchema, ofAnyObject]);
});

test('beside tools, only OpenAI is told a format before the model has missed it', async () => {
  const [hosted, local] = [await vendorServer(openAi, '{}'), await vendorServer(ollama, '{}')];
  const tools = [noteTool([])];
  await hosted.agent().ask('Go', { format, tools });
  await local.agent().ask('Go', { format, tools });
  await local.agent().ask('Go', { format: { ...format, wasMissed: true }, tools });

  expect(hosted.accepted).toMatchObject([{ text: { format: { schema } } }]);
  expect(local.accepted.map((body) => body.format)).toEqual([undefined, schema]);
});

test('a server that refuses a format is asked again without it', async () => {
  const refusal = vllm.error(400, 'json mode cannot be combined with tool/function calling');
  const { agent, accepted } = await vendorServer(vllm, refusal, '{}');

  const { outcome } = await agent().ask('Go', { format: { ...format, wasMissed: true } });
  expect(outcome).toEqual(ANSWERED);
  expect(accepted.map((body) => 'response_format' in body)).toEqual([true, false]);
});

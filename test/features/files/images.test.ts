import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PhotonImage } from '@silvia-odwyer/photon-node';
import { expect, test } from 'vitest';
import { fitForModel } from '../../../src/base/images/fit.ts';
import { scale } from '../../../src/base/images/scale.ts';
import { agentProgram, greets } from '../../harness/acp/scripted.ts';
import { runCli } from '../../support/cli.ts';
import { callTool } from '../../support/model.ts';
import { writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { clientOf } from '../openai/client.ts';
import { askWith, imagesIn, photoOf, pngOf } from './support.ts';

test('a photo is turned upright from each of the eight orientations', () => {
  const shown = [1, 2, 3, 4, 5, 6, 7, 8].map((orientation) =>
    Buffer.from(scale({ bytes: photoOf(64, 32), type: 'jpg', orientation })).toString('base64'),
  );
  const [wide, tall] = [
    ['top left', 'top right', 'bottom right', 'bottom left'].map((corner) => `64x32 ${corner}`),
    ['top left', 'top right', 'bottom right', 'bottom left'].map((corner) => `32x64 ${corner}`),
  ];
  expect(imagesIn(shown)).toEqual([...wide, ...tall]);
});

test('a heavy image is made light, and one that would fill the memory is not decoded', async () => {
  const noise = new PhotonImage(randomBytes(600 * 600 * 4), 600, 600).get_bytes();
  expect(noise.length).toBeGreaterThan(1_000_000);
  expect(scale({ bytes: noise, type: 'png', orientation: 1 }).length).toBeLessThan(700_000);

  const vast = pngOf(8, 8);
  vast.writeUInt32BE(60_000, 16);
  vast.writeUInt32BE(60_000, 20);
  await expect(fitForModel(vast, new AbortController().signal)).rejects.toThrow('over 110 megapixels');
});

test('on api the model sees a photo, scaled and upright, then in the history, and through read_file', async () => {
  const { api, model, workspace } = await testServer();
  const chat = await api.newChat();
  const heard = () => model.requests.at(-1)?.body.messages;

  await askWith(api, chat, '', {
    'receipt.jpg': photoOf(2000, 500, 6),
    'torn.png': pngOf(300, 300).subarray(0, 80),
  });
  expect(imagesIn(heard())).toEqual(['392x1568 top right']);
  expect(JSON.stringify(heard())).toContain(`Attached file: attachments/${chat}/torn.png`);

  writeFiles(workspace(), { 'logo.png': pngOf(40, 20) });
  model.script = ({ body }) =>
    body.messages.some(({ role }) => role === 'tool')
      ? 'A logo.'
      : callTool('read_file', { path: 'logo.png' });
  const reply = await api.ask(chat, 'And the logo?');
  expect(imagesIn(heard())).toEqual(['392x1568 top right', '40x20 top left']);
  expect(imagesIn(reply)).toEqual([]);
  expect(await api.texts(chat, 'notice')).toEqual([
    expect.stringMatching(/only the path of "torn.png". It is damaged/),
  ]);
});

test('a model that refuses images answers from the path, and the person is told once', async () => {
  const refusal = {
    status: 400,
    body: { error: { message: 'image_url is only supported by certain models.' } },
  };
  const { api } = await testServer({ script: ({ body }) => (imagesIn(body).length > 0 ? refusal : 'OK') });
  const chat = await api.newChat();

  await askWith(api, chat, 'What is this?', { 'a.png': pngOf(8, 8) });
  await api.ask(chat, 'Never mind.');
  expect(await api.texts(chat, 'notice')).toEqual([expect.stringContaining('does not accept images')]);
});

test('a command is given the files of each message, and an ACP harness an image only if it takes them', async () => {
  const acp = (image: boolean) =>
    `HARNESS acp node ${agentProgram({ initialize: greets({ promptCapabilities: { image }, mcpCapabilities: { http: true } }) }).join(' ')}`;
  const { api, workspace } = await testServer({
    files: {
      'agents/echo.book': 'Echo\nHARNESS command node echo.mjs',
      'agents/echo.mjs': 'process.stdin.pipe(process.stdout)',
      'agents/seeing.book': `Seeing\n${acp(true)}`,
      'agents/blind.book': `Blind\n${acp(false)}`,
    },
  });
  const show = async (agent: string) => {
    const chat = await api.newChat(agent);
    const { text } = await askWith(api, chat, 'Look.', { 'my cat.png': pngOf(8, 8) });
    return { chat, text, notices: await api.texts(chat, 'notice') };
  };
  const heardBy = (agent: string) => imagesIn(readFileSync(join(workspace(agent), 'heard.jsonl'), 'utf8'));

  const { chat, text, notices } = await show('echo');
  const path = `attachments/${chat}/my-cat.png`;
  expect(JSON.parse(text).messages).toEqual([
    {
      role: 'user',
      text: `Look.\n\nAttached file: ${path}`,
      files: [{ path, name: 'my cat.png', mediaType: 'image/png' }],
    },
  ]);
  expect(notices).toEqual([expect.stringContaining('cannot be shown images')]);

  expect([(await show('seeing')).notices, heardBy('seeing')]).toEqual([[], ['8x8 top left']]);
  expect([(await show('blind')).notices, heardBy('blind')]).toEqual([
    [expect.stringContaining('does not accept images')],
    [],
  ]);
});

test('both of OpenAI’s protocols carry images and files in, and links to files out', async () => {
  const { api, model, workspace } = await testServer();
  const client = clientOf(api);
  const urlOf = (width: number) => `data:image/png;base64,${pngOf(width, 8).toString('base64')}`;
  const showing = (url: string) => ({
    role: 'user' as const,
    content: [{ type: 'image_url' as const, image_url: { url } }],
  });
  const goOn = async (url: string) => {
    const messages = [
      showing(url),
      { role: 'assistant' as const, content: 'OK' },
      { role: 'user' as const, content: 'And?' },
    ];
    const { response } = await client.chat.completions.create({ model: 'helper', messages }).withResponse();
    return [response.headers.get('x-retinue-chat'), imagesIn(model.requests.at(-1)?.body)];
  };

  const first = await client.chat.completions
    .create({ model: 'helper', messages: [showing(urlOf(10))] })
    .withResponse();
  const chat = first.response.headers.get('x-retinue-chat');
  expect(await goOn(urlOf(20))).toEqual([expect.not.stringMatching(chat ?? ''), ['20x8 top left']]);
  expect(await goOn(urlOf(10))).toEqual([chat, ['10x8 top left']]);

  writeFiles(workspace(), { 'sum.csv': 'total\n3' });
  model.script = () => 'Here is [the sum](sum.csv).';
  const content = [
    { type: 'input_image' as const, image_url: urlOf(30), detail: 'auto' as const },
    { type: 'input_file' as const, filename: 'in.csv', file_data: `data:text/csv;base64,${btoa('a\n1\n2')}` },
  ];
  const { output_text } = await client.responses
    .stream({ model: 'helper', input: [{ role: 'user', content }] })
    .finalResponse();
  const asked = model.requests.at(-1)?.body;
  expect(imagesIn(asked)).toEqual(['30x8 top left']);
  const path = /attachments\/[\w-]+\/in\.csv/.exec(JSON.stringify(asked))?.[0] ?? '';
  expect(readFileSync(join(workspace(), path), 'utf8')).toBe('a\n1\n2');

  const link = /\n\n\[sum\.csv\]\(http:[^)]+(\/api\/v1\/files\/[^)]+)\)$/.exec(output_text)?.[1] ?? '';
  expect(await (await api.fetch(link)).text()).toBe('total\n3');

  await expect(
    client.chat.completions.create({ model: 'helper', messages: [showing(`${model.url}/cat.png`)] }),
  ).rejects.toThrow(/400 .*not fetched/);
  expect((await api.get('agents/helper/chats')).items).toHaveLength(3);
});

test('retinue chat attaches files, and saves those of the reply without replacing any', async () => {
  const { api, dir, model, workspace } = await testServer({ script: () => '[Done](out.csv)' });
  writeFiles(workspace(), { 'out.csv': 'new' });
  writeFiles(dir, { 'photo.jpg': photoOf(16, 8), 'notes.txt': 'x', 'out.csv': 'mine' });

  const [sent, refused] = await Promise.all([
    runCli(['chat', 'helper', '--attach', 'photo.jpg', '--attach', 'notes.txt', '--save', '.'], { dir }),
    runCli(['chat', 'helper', 'Hi', '--attach', 'missing.txt'], { dir }),
  ]);
  expect(sent).toMatchObject({ code: 0, stdout: '[Done](out.csv)\n', stderr: 'Saved out-2.csv\n' });
  expect(['out.csv', 'out-2.csv'].map((name) => readFileSync(join(dir, name), 'utf8'))).toEqual([
    'mine',
    'new',
  ]);
  expect(imagesIn(model.requests[0]?.body)).toEqual(['16x8 top left']);

  expect(refused.stderr).toContain('missing.txt does not exist');
  expect((await api.get('agents/helper/chats')).items).toMatchObject([{ title: 'photo.jpg' }]);
});

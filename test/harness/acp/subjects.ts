import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';
import { writeFiles } from '../../support/scratch.ts';
import type { ToolCall } from '../provider/dialect.ts';
import { mcpCall, type Subject } from '../rig.ts';

export interface AcpSubject extends Subject {
  write(path: string, content: string): ToolCall;
  read(path: string): ToolCall;
  /** A model to ask for, and what the request then holds. */
  choice: { model: string; heard: RegExp; isThinkingOffered: boolean };
}

const refusal = (status: number, message: string, headers?: Record<string, string>) => ({
  status,
  body: { error: { code: status, message } },
  headers,
});

const unauthorized = refusal(401, 'Incorrect API key provided');
const NO_QUOTA = 'You exceeded your current quota, please check your plan and billing details.';
const until = (resetsAt: number) => ({ 'retry-after': new Date(resetsAt).toUTCString() });

export const gemini: AcpSubject = {
  name: 'gemini',
  program: 'gemini',
  environment: (url) => ({
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: 'dummy',
    GEMINI_MODEL: 'gemini-2.5-pro',
  }),
  shell: (command) => ({ tool: 'run_shell_command', input: { command } }),
  write: (file_path, content) => ({ tool: 'write_file', input: { file_path, content } }),
  read: (file_path) => ({ tool: 'read_file', input: { file_path } }),
  loadSkill: (name) => mcpCall(gemini, 'retinue', 'read_skill', { name }),
  choice: { model: 'gemini-3-flash-preview', heard: /thinkingLevel/, isThinkingOffered: false },
  unauthorized,
  usageLimit: () => refusal(429, 'You have exhausted your daily quota on this model.', undefined),
  reports: { reset: false },
};

export const qwen: AcpSubject = {
  ...gemini,
  name: 'qwen-code',
  program: 'qwen',
  // It passes images only to a model that it knows can see.
  environment: (url) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: 'dummy', OPENAI_MODEL: 'gpt-4o' }),
  shell: (command) => ({ tool: 'run_shell_command', input: { command, is_background: false } }),
  loadSkill: (skill) => [{ tool: 'skill', input: { skill } }],
  choice: { model: 'm2', heard: /"model":"m2"/, isThinkingOffered: true },
  usageLimit: (resetsAt) =>
    refusal(429, `Your quota is exhausted. It will reset at ${new Date(resetsAt).toISOString()}.`),
  reports: { images: false },
};

export const opencode: AcpSubject = {
  name: 'opencode',
  program: 'opencode',
  environment(url, home) {
    writeFiles(home, { '.npmrc': 'offline=true' });
    const mock = {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${url}/v1`, apiKey: '{env:OPENCODE_API_KEY}' },
      models: {
        m1: { modalities: { input: ['text', 'image'], output: ['text'] } },
        m2: { variants: { low: { reasoningEffort: 'low' }, high: { reasoningEffort: 'high' } } },
      },
    };
    return {
      OPENCODE_API_KEY: 'dummy',
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        model: 'mock/m1',
        enabled_providers: ['mock'],
        provider: { mock },
      }),
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    };
  },
  shell: (command) => ({ tool: 'bash', input: { command, description: 'Run it' } }),
  write: (filePath, content) => ({ tool: 'write', input: { filePath, content } }),
  read: (filePath) => ({ tool: 'read', input: { filePath } }),
  loadSkill: gemini.loadSkill,
  choice: { model: 'mock/m2', heard: /"model":"m2".*"reasoning_effort":"high"/, isThinkingOffered: true },
  unauthorized,
  usageLimit: (resetsAt) => refusal(429, NO_QUOTA, until(resetsAt)),
};

export const copilot: AcpSubject = {
  name: 'github-copilot',
  program: 'copilot',
  environment(url, home) {
    // In each new home it would unpack 240 MB of itself.
    const unpacked = join(inject('runDir'), `copilot-${process.pid}`);
    for (const dir of [unpacked, join(home, '.cache/copilot')]) mkdirSync(dir, { recursive: true });
    symlinkSync(unpacked, join(home, '.cache/copilot/pkg'));
    return {
      COPILOT_OFFLINE: 'true',
      COPILOT_MODEL: 'gpt-4.1',
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: 'dummy',
    };
  },
  shell: opencode.shell,
  write: (path, file_text) => ({ tool: 'create', input: { path, file_text } }),
  read: (path) => ({ tool: 'view', input: { path } }),
  loadSkill: qwen.loadSkill,
  choice: { model: 'm2', heard: /"model":"m2"/, isThinkingOffered: false },
  unauthorized,
  usageLimit: () => refusal(402, 'You have no quota'),
  reports: { reset: false, images: false },
};

export const cline: AcpSubject = {
  name: 'cline',
  program: 'cline',
  dropsImages: true,
  environment(url, home) {
    const provider = 'openai-compatible';
    const settings = { provider, apiKey: 'dummy', model: 'm1', baseUrl: `${url}/v1` };
    const entry = { settings, updatedAt: '2026-01-01T00:00:00.000Z', tokenSource: 'manual' };
    writeFiles(home, {
      '.cline/data/settings/providers.json': JSON.stringify({ version: 1, providers: { [provider]: entry } }),
      '.cline/data/settings/global-settings.json': JSON.stringify({ telemetryOptOut: true }),
    });
    return { CLINE_API_KEY: 'dummy', CLINE_PROVIDER: provider };
  },
  shell: (command) => ({ tool: 'run_commands', input: { commands: [command] } }),
  write: (path, content) => ({
    tool: 'apply_patch',
    input: { input: `*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch` },
  }),
  read: (path) => ({ tool: 'read_files', input: { files: [{ path }] } }),
  loadSkill: (skill) => [{ tool: 'skills', input: { skill } }],
  choice: { model: 'gpt-m2', heard: /"model":"gpt-m2"/, isThinkingOffered: true },
  unauthorized,
  usageLimit: () => refusal(429, NO_QUOTA, { 'retry-after': '0' }),
  reports: { usage: false, reset: false },
};

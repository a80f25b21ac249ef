import type { WireMessage } from '../harness-process.ts';
import { OUR_SERVER } from '../native.ts';

export const SKILL_TOOL = 'Skill';

/** Left on, these would run a skill's inline commands, and offer Claude Code's own skills beside the book's. */
export const SKILL_SETTINGS = { disableSkillShellExecution: true, disableBundledSkills: true };
/** An `@path` in a skill would attach that file unasked. */
export const SKILL_SWITCHES = { CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1' };

/**
 * Answers a request to load a skill. The same tool starts Claude Code's built-in commands, which allow themselves tools,
 * so the name is always looked for among ours. Arguments are dropped, since they would be expanded like the skill's text.
 */
export function loadSkill({ skill }: Record<string, unknown>): WireMessage {
  const name = String(skill).replace(new RegExp(`^/?(?:${OUR_SERVER}:)?`), '');
  return { behavior: 'allow', updatedInput: { skill: `${OUR_SERVER}:${name}` } };
}

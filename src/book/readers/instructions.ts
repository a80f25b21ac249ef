import type { Section } from '../draft.ts';
import { asProse, type Reader, type Readers } from './reader.ts';

function section(name: Section, label = ''): Reader {
  return (content) => (draft) => draft.say(name, content && `${label}${content}`);
}

function learning(isOpen: boolean): Reader {
  return (content, { block }) => {
    // "Open the door" and "Closed on Sundays", in a book with no upper-case keyword.
    if (content && /^[A-Z][a-z]/.test(block.written)) return asProse(block);

    return (draft) => {
      draft.definition.isOpen = isOpen;
      draft.say('Prose', content);
    };
  };
}

/** The keywords whose content is addressed to the agent. */
export const INSTRUCTION_READERS = {
  GOAL: (content) => (draft) => {
    draft.definition.goal = content || null;
    draft.sayInstead('Goal', content);
  },
  PERSONA: section('Persona'),
  RULE: section('Rules'),
  LANGUAGE: section('Language'),
  SCENARIO: section('Scenarios'),
  DICTIONARY: section('Dictionary'),
  'WRITING RULES': section('Writing rules'),
  'WRITING SAMPLE': section('Writing samples'),
  STYLE: section('Style'),
  FORMAT: section('Format'),
  TEMPLATE: section('Templates'),
  SAMPLE: section('Examples'),
  ACTION: section('What you can do'),
  EXPECT: section('Expectations'),
  BEHAVIOUR: section('Behaviour'),
  AVOID: section('Avoid'),
  CONTEXT: section('Context'),
  'USER MESSAGE': section('Example exchanges', 'User: '),
  'AGENT MESSAGE': section('Example exchanges', 'You: '),
  'INTERNAL MESSAGE': section('Example exchanges', 'You, unseen by the user: '),
  MESSAGE: section('Example exchanges'),
  'USE TIME': section('Tools', 'The time: '),
  'USE TIMEOUT': section('Tools', 'Planned wake-ups: '),
  MEMORY: section('Tools', 'Memory: '),
  OPEN: learning(true),
  CLOSED: learning(false),
} satisfies Readers;

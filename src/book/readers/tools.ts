import { readMcpLine } from '../mcp-line.ts';
import { readToolPatterns } from '../tool-patterns.ts';
import { readFolder } from './folder.ts';
import { readProject } from './project.ts';
import type { Effect, Place, Reader, Readers } from './reader.ts';
import { readSkills } from './skills.ts';

function web(label: string): Reader {
  return (content) => (draft) => {
    draft.definition.usesWeb = true;
    draft.say('Tools', content && `${label}: ${content}`);
  };
}

function missing(label: string): Reader {
  return (content, { block, findings }) => {
    const message = `${block.keyword} has no built-in tool in Retinue.`;
    findings.add('warning', block.line, message, 'Connect one with USE MCP.');

    return (draft) => draft.say('Tools', content && `${label}, if you have a tool for it: ${content}`);
  };
}

function tools(keyword: string, list: 'allowedTools' | 'deniedTools'): Reader {
  return (content) => {
    const patterns = readToolPatterns(keyword, content);
    return ({ definition }) => definition[list].push(...patterns);
  };
}

/** The keywords that give the agent something to work with. */
export const TOOL_READERS = {
  'USE MCP': readMcpServer,
  'ALLOW TOOL': tools('ALLOW TOOL', 'allowedTools'),
  'DENY TOOL': tools('DENY TOOL', 'deniedTools'),
  'USE PROJECT': readProject,
  'USE FOLDER': readFolder,
  'USE SKILLS': readSkills,
  'USE BROWSER': web('Browsing'),
  'USE SEARCH ENGINE': web('Web search'),
  'USE DEEPSEARCH': web('Research on the web'),
  'USE CALENDAR': missing('The calendar'),
  'USE EMAIL': missing('Email'),
  'USE SPAWN': missing('Creating agents'),
  'USE IMAGE GENERATOR': missing('Making images'),
  'USE POPUP': missing('Pop-ups'),
  'USE PRIVACY': missing('Private mode'),
  'USE USER LOCATION': missing("The user's location"),
} satisfies Readers;

function readMcpServer(content: string, place: Place): Effect {
  const { server, isNamed, remark } = readMcpLine(content, place);

  return (draft) => {
    const at = draft.definition.mcpServers.push(server) - 1;
    // A second server of that name would be renamed, and so escape DENY TOOL.
    if (isNamed) draft.serverNamedAt.set(server.name, at);
    draft.say('Tools', remark && `The tools of ${server.name}: ${remark}`);
  };
}

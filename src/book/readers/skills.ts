import { mistake } from '../mistake.ts';
import { isUrl, pathFrom, unwrap } from '../references.ts';
import type { Effect, Place } from './reader.ts';

export function readSkills(content: string, { block, dir, shelf, findings }: Place): Effect {
  const written = unwrap(content).replace(/(^|\/)SKILL\.md$/, '$1.');
  if (!written || isUrl(written)) {
    throw mistake(
      'USE SKILLS takes the path of a skill or of a folder of them, as in "USE SKILLS ./skills".',
    );
  }
  if (/^[~$]/.test(written)) {
    throw mistake('USE SKILLS expands neither "~" nor variables. Write the whole path.');
  }

  const path = pathFrom(dir, written);
  const { problems, remarks } = shelf.around.skillsAt(path);
  for (const problem of problems) findings.add('warning', block.line, problem);
  for (const remark of remarks) findings.add('info', block.line, remark);
  return ({ definition }) => definition.skills.push(path);
}

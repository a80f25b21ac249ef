import { guardsOf } from '../lent-folders.ts';
import { readSkillsAt, type SkillReading } from '../skills.ts';
import type { ProjectFiles } from './files.ts';

/** The skills that books name. Compiling cannot wait, so a path is noted in one pass and judged in the next. */
export class SkillChecks {
  readonly #readings = new Map<string, SkillReading>();
  readonly #wanted = new Set<string>();

  constructor(
    private readonly projectDir: string,
    private readonly files: ProjectFiles,
  ) {}

  at(path: string): Pick<SkillReading, 'problems' | 'remarks'> {
    const reading = this.#readings.get(path);
    if (!reading) this.#wanted.add(path);
    return reading ?? { problems: [], remarks: [] };
  }

  /** Whether there was anything to read. */
  async readWanted(): Promise<boolean> {
    const wanted = [...this.#wanted];
    this.#wanted.clear();

    for (const path of wanted) {
      const reading = await readSkillsAt(path, guardsOf(this.projectDir));
      this.#readings.set(path, reading);
      this.files.locate(path);
      for (const folder of reading.folders) this.files.folders.add(folder);
    }
    return wanted.length > 0;
  }
}

import { conformance } from './conformance.ts';
import { codex } from './subjects.ts';

conformance(codex);

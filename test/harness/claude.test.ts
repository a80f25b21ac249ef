import { conformance } from './conformance.ts';
import { claude } from './subjects.ts';

conformance(claude);

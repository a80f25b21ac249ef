import { conformance } from '../conformance.ts';
import { opencode } from './subjects.ts';

conformance(opencode);

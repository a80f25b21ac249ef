import { conformance } from '../conformance.ts';
import { gemini } from './subjects.ts';

conformance(gemini);

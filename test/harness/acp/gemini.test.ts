import { gemini } from './subjects.ts';
import { acpSuite } from './suite.ts';

acpSuite(gemini);

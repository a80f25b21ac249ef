import { opencode } from './subjects.ts';
import { acpSuite } from './suite.ts';

acpSuite(opencode);

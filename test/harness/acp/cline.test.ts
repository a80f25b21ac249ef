import { cline } from './subjects.ts';
import { acpSuite } from './suite.ts';

acpSuite(cline);

import { copilot } from './subjects.ts';
import { acpSuite } from './suite.ts';

acpSuite(copilot);

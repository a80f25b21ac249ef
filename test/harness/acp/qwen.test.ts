import { qwen } from './subjects.ts';
import { acpSuite } from './suite.ts';

acpSuite(qwen);

import { conformance } from '../conformance.ts';
import { qwen } from './subjects.ts';

conformance(qwen);

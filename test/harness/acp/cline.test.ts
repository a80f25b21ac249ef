import { conformance } from '../conformance.ts';
import { cline } from './subjects.ts';

conformance(cline);

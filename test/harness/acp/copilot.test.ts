import { conformance } from '../conformance.ts';
import { copilot } from './subjects.ts';

conformance(copilot);

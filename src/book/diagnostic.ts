export interface Diagnostic {
  severity: 'error' | 'warning' | 'info';
  /** Counted from 1. */
  line: number;
  message: string;
  suggestion?: string;
}

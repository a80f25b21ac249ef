export type { Definition } from './book/definition.ts';

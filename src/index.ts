export type { Definition } from './book/definition.ts';
export type { Diagnostic } from './book/diagnostic.ts';
export { type Commitment, compileBook, type ParsedBook, parseBook } from './book/index.ts';
export type { ServerCommand, ServerPlace, ServerProcessOptions } from './process/server-process/options.ts';
export { ServerProcess } from './process/server-process/server-process.ts';
export { type Server, type StartOptions, startServer } from './server/embed.ts';

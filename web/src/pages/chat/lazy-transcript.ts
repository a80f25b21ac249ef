import { lazyRouteComponent } from '@tanstack/react-router';

/**
 * A new chat has no transcript, and is the first page that most people see. Unlike React's `lazy`, this does not
 * suspend once it is preloaded, which matters because React keeps a fallback up for at least 300 ms.
 */
export const TranscriptView = lazyRouteComponent(() => import('./transcript.tsx'), 'TranscriptView');

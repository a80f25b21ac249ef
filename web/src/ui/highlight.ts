import { toJsxRuntime } from 'hast-util-to-jsx-runtime';
import { common, createLowlight } from 'lowlight';
import type { ReactNode } from 'react';
import { Fragment, jsx, jsxs } from 'react/jsx-runtime';

const lowlight = createLowlight(common);

lowlight.register('book', () => ({
  contains: [
    { scope: 'keyword', match: /^[A-Z]{3,}(?: [A-Z]{2,})*(?= |$)/ },
    { scope: 'title', match: /\{[^{}\n]+\}/ },
  ],
}));

export function Highlighted({ text, language }: { text: string; language: string }): ReactNode {
  if (!lowlight.registered(language)) return text;
  return toJsxRuntime(lowlight.highlight(language, text), { Fragment, jsx, jsxs });
}

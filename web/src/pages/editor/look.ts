import { EditorView } from '@codemirror/view';

function underline(color: string): Record<string, string> {
  return {
    backgroundImage: 'none',
    textDecoration: `underline wavy var(--color-${color}) 1px`,
    textUnderlineOffset: '4px',
  };
}

/** In the app's colours, each of which holds both themes. */
export const look = EditorView.theme({
  '&': { height: '100%', fontSize: '0.8125rem' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--font-mono)', lineHeight: '1.7', letterSpacing: '0' },
  '.cm-content': { padding: '1rem 0 4rem', caretColor: 'var(--color-ink)' },
  '.cm-line': { padding: '0 1rem 0 0.5rem' },
  '.cm-gutters': { background: 'var(--color-canvas)', border: 'none', color: 'var(--color-muted)' },
  '.cm-lineNumbers .cm-gutterElement': { minWidth: '2.75rem', paddingRight: '0.5rem' },
  '.cm-activeLine': { background: 'none' },
  '&.cm-focused .cm-activeLine': { background: 'var(--color-hover)' },

  '.cm-tooltip': {
    overflow: 'hidden',
    border: '1px solid var(--color-line)',
    borderRadius: '0.625rem',
    background: 'var(--color-raised)',
    boxShadow: 'var(--shadow-float)',
    fontFamily: 'var(--font-sans)',
  },
  '.cm-tooltip.cm-tooltip-autocomplete > ul': { maxHeight: '16rem', fontFamily: 'var(--font-mono)' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { padding: '0.375rem 0.625rem' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]': {
    background: 'var(--color-selected)',
    color: 'inherit',
  },
  '.cm-completionMatchedText': { color: 'var(--color-accent)', fontWeight: '600', textDecoration: 'none' },
  '.cm-completionDetail': {
    marginLeft: '0.75rem',
    color: 'var(--color-muted)',
    fontFamily: 'var(--font-sans)',
    fontStyle: 'normal',
  },

  '.cm-diagnostic': { maxWidth: '28rem', padding: '0.5rem 0.75rem', border: 'none' },
  '.cm-lintRange-error': underline('bad'),
  '.cm-lintRange-warning': underline('warn'),
  '.cm-lintRange-info': { backgroundImage: 'none' },

  // A phone zooms in on any smaller text that is being edited.
  '@media (pointer: coarse)': { '.cm-scroller': { fontSize: '1rem' } },
});

import { autocompletion } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { setDiagnostics } from '@codemirror/lint';
import { Annotation, type ChangeSpec, type Line, Transaction } from '@codemirror/state';
import { EditorView, highlightActiveLine, keymap, lineNumbers } from '@codemirror/view';
import {
  type ReactNode,
  type Ref,
  useEffectEvent,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
} from 'react';
import type { CheckView } from '../../../../src/api.ts';
import { styleNonce } from '../../ui/nonce.ts';
import { bookLanguage, complete } from './language.ts';
import { look } from './look.ts';

export interface EditorHandle {
  goToLine(number: number): void;
}

interface CodeEditorProps {
  text: string;
  /** Those of this very text. Until they come, the earlier ones move along with the edits. */
  diagnostics: CheckView['diagnostics'] | undefined;
  agentNames: string[];
  onChange(text: string): void;
  ref: Ref<EditorHandle>;
}

/** Marks text that came from the file or another tab, and was not typed here. */
const fromOutside = Annotation.define<boolean>();

/** Leaves what the two begin and end with alone, so that the cursor stays where it is. */
function changeOf(shown: string, text: string): ChangeSpec {
  const shorter = Math.min(shown.length, text.length);
  let [start, end] = [0, 0];
  while (start < shorter && shown[start] === text[start]) start++;
  while (start + end < shorter && shown.at(-1 - end) === text.at(-1 - end)) end++;
  return { from: start, to: shown.length - end, insert: text.slice(start, text.length - end) };
}

function lineOf({ state: { doc } }: EditorView, number: number): Line {
  return doc.line(Math.min(Math.max(number, 1), doc.lines));
}

export function CodeEditor({ text, diagnostics, agentNames, onChange, ref }: CodeEditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const namesNow = useEffectEvent(() => agentNames);
  const textNow = useEffectEvent(() => text);
  const report = useEffectEvent(onChange);

  useLayoutEffect(() => {
    const view = new EditorView({
      parent: host.current ?? undefined,
      doc: textNow(),
      extensions: [
        look,
        bookLanguage,
        lineNumbers(),
        highlightActiveLine(),
        history(),
        autocompletion({ icons: false, override: [(context) => complete(context, namesNow())] }),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorView.lineWrapping,
        EditorView.cspNonce.of(styleNonce()),
        EditorView.contentAttributes.of({ 'aria-label': 'Book', tabindex: '0' }),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          const isTyped = docChanged && !transactions.some((it) => it.annotation(fromOutside));
          if (isTyped) report(state.doc.toString());
        }),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, []);

  useLayoutEffect(() => {
    const view = editor.current;
    const shown = view?.state.doc.toString() ?? text;
    // Undo must not take back what someone else has written.
    const annotations = [fromOutside.of(true), Transaction.addToHistory.of(false)];
    if (shown !== text) view?.dispatch({ changes: changeOf(shown, text), annotations });
  }, [text]);

  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || !diagnostics) return;

    const marks = diagnostics.map(({ severity, line, message, suggestion = '' }) => {
      const { from, to } = lineOf(view, line);
      const known = severity === 'error' || severity === 'warning' ? severity : 'info';
      return { from, to, severity: known, message: `${message} ${suggestion}` } as const;
    });
    view.dispatch(setDiagnostics(view.state, marks));
  }, [diagnostics]);

  useImperativeHandle(ref, () => ({
    goToLine(number) {
      const view = editor.current;
      view?.dispatch({ selection: { anchor: lineOf(view, number).to }, scrollIntoView: true });
      view?.focus();
    },
  }));

  return <div ref={host} className="min-h-0 flex-1" />;
}

import { type RefObject, useEffect, useRef, useState } from 'react';
import { useKept } from './kept.ts';

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;
/** By each control's name, or else its label. */
type Values = Partial<Record<string, string>>;

/** A field that shows its secret, or is only named like one, is left out too. */
const UNKEPT_TYPE = /^(password|hidden|file)$/;
const SECRET_NAME = /password|secret|token$|key$|one-time-code/i;

interface FormDraft {
  /** The fields hold text from an earlier visit or another tab, which could pass for what is saved. */
  isRestored: boolean;
  note(changed: EventTarget): void;
  /** Puts the fields back as they were. */
  discard(): void;
  /** Call it on sending. Its result lets go of what was sent, and keeps whatever has been typed since. */
  sending(): () => void;
}

function isKept(element: unknown): element is Control {
  return (
    (element instanceof HTMLInputElement ||
      element instanceof HTMLTextAreaElement ||
      element instanceof HTMLSelectElement) &&
    !UNKEPT_TYPE.test(element.type) &&
    ![nameOf(element), element.autocomplete].some((name) => SECRET_NAME.test(name ?? ''))
  );
}

function nameOf({ name, labels, ariaLabel, type, value }: Control): string {
  return (name || labels?.[0]?.textContent || ariaLabel) + (type === 'checkbox' ? ` ${value}` : '');
}

function isChoice(control: Control): control is HTMLInputElement {
  return control.type === 'radio' || control.type === 'checkbox';
}

function valuesOf(controls: Iterable<unknown>): Values {
  const shown = [...controls].filter(isKept).filter((it) => it.type !== 'radio' || it.matches(':checked'));
  return Object.fromEntries(shown.map((it) => [nameOf(it), isChoice(it) && !it.checked ? '' : it.value]));
}

/** Does what a person would, so that a field which React controls follows too. Says whether anything changed. */
export function typeInto(control: Control, value: string): boolean {
  if (isChoice(control)) {
    const isWanted = control.value === value;
    const differs = control.checked !== isWanted && (isWanted || control.type === 'checkbox');
    if (differs) control.click();
    return differs;
  }

  const isOffered = !('options' in control) || [...control.options].some((it) => it.value === value);
  if (control.value === value || !isOffered) return false;
  // React watches the element's own `value`, and would take a change through it for one of its own.
  Reflect.set(Object.getPrototypeOf(control), 'value', value, control);
  return control.dispatchEvent(new Event('change', { bubbles: true }));
}

/** One at a time down the live list, since a field may appear only once an earlier one is filled. */
function fill(form: HTMLFormElement | null, values: Values | undefined): boolean {
  let isChanged = false;
  for (const control of form?.elements ?? []) {
    if (!isKept(control)) continue;
    const value = values?.[nameOf(control)];
    if (value !== undefined && typeInto(control, value)) isChanged = true;
  }
  return isChanged;
}

/** Keeps what is typed into a form, but for its secrets, and puts it back when the form is shown again. */
export function useFormDraft(form: RefObject<HTMLFormElement | null>, name: string): FormDraft {
  const [draft, kept] = useKept<Values>(`form ${name}`);
  const [isRestored, setRestored] = useState(false);
  const untouched = useRef<Values>(undefined);
  /** The draft that the fields show. Any other is from an earlier visit or another tab, and is yet to be filled in. */
  const shown = useRef<Values>(undefined);

  function keep(values: Values | undefined): void {
    const typed = Object.entries(values ?? {}).filter(([at, it]) => it !== (untouched.current?.[at] ?? ''));
    shown.current = typed.length > 0 ? Object.fromEntries(typed) : undefined;
    kept.set(shown.current);
  }

  function restore(): void {
    if (fill(form.current, kept.get())) setRestored(true);
    shown.current = kept.get();
  }

  useEffect(() => {
    const values = valuesOf(form.current?.elements ?? []);
    untouched.current ??= values;
    // Outside React's own work, where it renders each change before the next is made.
    if (kept.get() !== shown.current) return queueMicrotask(restore);

    // The page changes a field too: one that was typed in, or one whose twin outside the form is being typed in.
    const isTypingOutside = isKept(document.activeElement) && document.activeElement.form === null;
    const before = { ...(isTypingOutside && untouched.current), ...shown.current };
    const changed = Object.entries(values).filter(([at, it]) => (before[at] ?? it) !== it);
    if (changed.length > 0) keep({ ...shown.current, ...Object.fromEntries(changed) });
  });

  return {
    isRestored: isRestored && !!draft,
    note: (changed) => kept.get() === shown.current && keep({ ...shown.current, ...valuesOf([changed]) }),
    discard() {
      const earlier = Object.keys(kept.get() ?? {}).map((at) => [at, untouched.current?.[at] ?? '']);
      fill(form.current, Object.fromEntries(earlier));
      keep(undefined);
      setRestored(false);
    },
    sending() {
      const sent = { ...untouched.current, ...kept.get() };
      return () => {
        untouched.current = sent;
        keep(kept.get());
        setRestored(false);
      };
    },
  };
}

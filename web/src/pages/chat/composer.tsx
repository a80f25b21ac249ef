import { ArrowUp, ListEnd, LoaderCircle, Paperclip, Square, X } from 'lucide-react';
import {
  type ClipboardEvent,
  type KeyboardEvent,
  type ReactNode,
  type RefObject,
  useLayoutEffect,
  useRef,
} from 'react';
import { IconButton } from '../../ui/button.tsx';
import type { Draft } from './use-draft.ts';

/** On a touch screen, Enter is the only way to a new line, and focus brings up a keyboard. */
const IS_TOUCH = matchMedia('(pointer: coarse)').matches;

interface ComposerProps {
  input: RefObject<HTMLTextAreaElement | null>;
  draft: Draft;
  placeholder: string;
  autoFocus?: boolean;
  /** Given while there is a turn to stop. */
  onStop?(): void;
}

export function Composer({ input, draft, placeholder, autoFocus, onStop }: ComposerProps): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  const isEmpty = draft.text.trim() === '' && draft.files.length === 0;

  useLayoutEffect(() => {
    if (!input.current) return;
    input.current.style.height = '0';
    input.current.style.height = `${input.current.scrollHeight}px`;
  }, [input, draft.text]);

  useLayoutEffect(() => {
    if (!autoFocus || IS_TOUCH) return;
    input.current?.focus();
    input.current?.setSelectionRange(input.current.value.length, input.current.value.length);
  }, [input, autoFocus]);

  function onKeyDown(event: KeyboardEvent): void {
    // Safari ends a composition before it reports the Enter that did so, and marks that one only with 229.
    if (event.nativeEvent.isComposing || event.keyCode === 229) return;
    if (event.key !== 'Enter' || event.shiftKey || (IS_TOUCH && !event.metaKey && !event.ctrlKey)) return;

    event.preventDefault();
    if (event.altKey) draft.queue();
    else draft.send();
  }

  function onPaste(event: ClipboardEvent): void {
    const { files, types } = event.clipboardData;
    // A spreadsheet or word processor puts a picture of its text beside the text.
    if (files.length === 0 || (types.includes('text/plain') && types.includes('text/html'))) return;

    event.preventDefault();
    draft.attach(files);
  }

  return (
    <div className="rounded-[1.25rem] border border-line-strong bg-raised p-1.5 shadow-card transition-colors has-[textarea:focus]:border-faint">
      {draft.files.length > 0 && (
        <ul aria-label="Attachments" className="flex flex-wrap gap-1.5 p-1.5">
          {draft.files.map((file) => (
            <li
              key={file.id}
              className="flex h-7 max-w-full items-center gap-1.5 rounded-lg border bg-raised pl-2 text-sm"
            >
              <span className="truncate">{file.name}</span>
              <IconButton
                icon={X}
                label={`Remove ${file.name}`}
                size="sm"
                onClick={() => draft.detach(file)}
              />
            </li>
          ))}
        </ul>
      )}

      <div className="flex items-end gap-1">
        <IconButton
          icon={Paperclip}
          label="Attach files"
          className="rounded-full!"
          onClick={() => picker.current?.click()}
        />
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target }) => {
            draft.attach(target.files ?? []);
            target.value = '';
          }}
        />
        <textarea
          ref={input}
          aria-label="Message"
          dir="auto"
          rows={1}
          placeholder={placeholder}
          className="max-h-[40dvh] min-h-8.5 min-w-0 flex-1 resize-none py-[5px] text-read/6 outline-none placeholder:truncate placeholder:text-faint max-sm:text-[1rem]"
          value={draft.text}
          onChange={({ target }) => draft.write(target.value)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        {onStop && !isEmpty && (
          <IconButton
            icon={ListEnd}
            label="Queue for after this turn"
            className="rounded-full!"
            disabled={draft.isSending}
            onClick={draft.queue}
          />
        )}
        {onStop && (
          <IconButton
            icon={Square}
            label="Stop"
            variant={isEmpty ? 'primary' : 'secondary'}
            className="rounded-full! *:size-3 *:fill-current"
            onClick={onStop}
          />
        )}
        {/* It stays when there is nothing to send, so that Stop never takes its place. */}
        <IconButton
          icon={draft.isSending ? LoaderCircle : ArrowUp}
          label="Send"
          variant="primary"
          disabled={isEmpty || draft.isSending}
          className={draft.isSending ? 'rounded-full! *:animate-spin' : 'rounded-full! disabled:opacity-20!'}
          onClick={() => draft.send()}
        />
      </div>
    </div>
  );
}

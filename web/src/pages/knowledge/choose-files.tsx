import { type ComponentProps, type ReactNode, useRef } from 'react';
import { Button } from '../../ui/button.tsx';

type Props = ComponentProps<typeof Button> & {
  accept?: string;
  multiple?: boolean;
  onFiles(files: File[]): void;
};

/** A button that opens the browser's choice of files. */
export function ChooseFiles({ accept, multiple, onFiles, ...button }: Props): ReactNode {
  const input = useRef<HTMLInputElement>(null);

  return (
    <>
      <Button {...button} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        hidden
        accept={accept}
        multiple={multiple}
        onChange={({ target }) => {
          if (target.files?.length) onFiles([...target.files]);
          // Or else choosing the same file again would be no change.
          target.value = '';
        }}
      />
    </>
  );
}

import type { ToolImage } from './contract.ts';

/** A message that the person sent while the turn was running. */
export interface Steer {
  text: string;
  images?: ToolImage[];
  /** To be called once the model is sure to be given it. The turn's reply then answers it too. */
  confirm(): void;
}

/** A driver may leave this alone. Whatever it does not confirm becomes the chat's next turn. */
export interface Steering {
  /** Those that have not been taken yet, oldest first. Never rejects. */
  take(): Promise<Steer[]>;
  /** For a harness that takes them at any time. The listener is called whenever there may be more. */
  onArrival(listener: () => void): void;
}

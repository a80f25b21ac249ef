/** The usual limit of a double click, which is also about how long a person needs to see that the page changed. */
const REPEAT_MS = 500;
const MOUSE_SLACK_PX = 6;
const FINGER_SLACK_PX = 20;

const CONTROL = 'button, a[href], [role=menuitem], [role=option]';
/** These only open or close something, so a quick press does no harm. */
const TOGGLE = '[aria-expanded]';
const TEXT_EDITOR = 'textarea, [contenteditable=true]';
const REST_OF_PRESS = ['mousedown', 'pointerup', 'mouseup', 'click', 'dblclick'] as const;

interface Spot {
  x: number;
  y: number;
  at: number;
  control: Element | null;
}

/**
 * The server can answer between the two halves of a double click, and the second then meets whatever came next:
 * another request's Allow, or the backdrop of a key that is shown only once. No single component can know that, so
 * this drops such presses for the whole page, before React or Radix hears of them.
 */
export function guardPresses(page: Window): void {
  guardPointer(page);
  guardKeys(page);
}

function guardPointer(page: Window): void {
  let pressed: Spot | undefined;
  let hovered: Spot | undefined;
  /** A button that came under the pointer while the pointer rested. */
  let arrived: Spot | undefined;
  let wheeledAt = Number.NEGATIVE_INFINITY;
  let mayRepeat = false;
  let isDropping = false;

  listen(page, 'wheel', ({ timeStamp }) => {
    wheeledAt = timeStamp;
  });
  // Whoever has typed since a click means the next one.
  listen(page, 'input', () => {
    pressed = undefined;
  });
  listen(page, 'pointermove', (event) => {
    hovered = spotOf(event);
  });
  listen(page, 'pointerover', (event) => {
    const spot = spotOf(event);
    const isAtRest = hovered?.x === spot.x && hovered.y === spot.y && spot.at - wheeledAt > REPEAT_MS;
    if (isAtRest && spot.control?.matches('button') && spot.control !== hovered?.control) arrived = spot;
    hovered = spot;
  });

  listen(page, 'pointerdown', (event) => {
    isDropping = false;
    mayRepeat = false;
    if (event.button !== 0) return;

    const spot = spotOf(event);
    const slackPx = event.pointerType === 'touch' ? FINGER_SLACK_PX : MOUSE_SLACK_PX;
    const follows = (earlier: Spot | undefined): boolean =>
      !!earlier &&
      spot.at - earlier.at < REPEAT_MS &&
      Math.hypot(spot.x - earlier.x, spot.y - earlier.y) <= slackPx;

    // With no control at either press, it is someone selecting a word.
    const isToggled = spot.control === pressed?.control && spot.control?.matches(TOGGLE);
    mayRepeat = !isToggled && !!(spot.control ?? pressed?.control);
    isDropping = (mayRepeat && follows(pressed)) || follows(arrived);
    pressed = spot;
    // Its default stays, so that the mouse events still come and can be kept from moving the focus.
    if (isDropping) event.stopImmediatePropagation();
  });

  for (const type of REST_OF_PRESS) {
    listen(page, type, (event) => {
      // The system's own count allows for those who have set a slower double click.
      if (type === 'mousedown' && event.detail > 1 && mayRepeat) isDropping = true;
      // A click with no count comes from a key, a script or a screen reader.
      if (isDropping && (type !== 'click' || event.detail > 0)) drop(event);
    });
  }
}

function guardKeys(page: Window): void {
  let last: { key: string; at: number; target: EventTarget | null } | undefined;
  const forget = (): void => {
    last = undefined;
  };

  listen(page, 'pointerdown', forget);
  listen(page, 'input', forget);
  listen(page, 'keydown', (event) => {
    const { key, target, timeStamp } = event;
    const isPress = key === 'Enter' || (key === ' ' && closest(target, CONTROL));
    if (!isPress || event.isComposing) return forget();

    const isRepeat = event.repeat || (last?.key === key && timeStamp - last.at < REPEAT_MS);
    const isTyping = closest(target, TEXT_EDITOR) && (!last || last.target === target);
    const isToggled = !event.repeat && closest(target, TOGGLE);

    if (isRepeat && !isTyping && !isToggled) {
      drop(event);
      last = { key, target: last?.target ?? target, at: timeStamp };
    } else {
      last = { key, target, at: timeStamp };
    }
  });
}

function listen<Type extends keyof WindowEventMap>(
  page: Window,
  type: Type,
  listener: (event: WindowEventMap[Type]) => void,
): void {
  page.addEventListener(type, listener, { capture: true });
}

function spotOf({ clientX, clientY, timeStamp, target }: PointerEvent): Spot {
  return { x: clientX, y: clientY, at: timeStamp, control: closest(target, CONTROL) };
}

function closest(target: EventTarget | null, selector: string): Element | null {
  return target instanceof Element ? target.closest(selector) : null;
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

import { useId, useRef, type ComponentProps, type ReactNode } from 'react';

type Props = ComponentProps<'button'> & { refusal: string | null };

/**
 * A button that is disabled when `refusal` is set. It then shows that text as a tooltip on hover, focus or
 * tap.
 */
export function GuardedButton({ refusal, onClick, title, ...props }: Props): ReactNode {
  const [id, note] = [useId(), useRef<HTMLSpanElement>(null)];
  if (refusal === null)
    return <button type="button" data-once title={title} onClick={onClick} {...props} />;
  const show = ({ currentTarget }: { currentTarget: HTMLElement }): void => {
    const { bottom, right } = currentTarget.getBoundingClientRect();
    Object.assign(note.current?.style ?? {}, {
      top: `${bottom + 6}px`,
      right: `${Math.min(Math.max(innerWidth - right, 8), innerWidth - 296)}px`,
    });
    note.current?.togglePopover(true);
  };
  const hide = (): void => void note.current?.togglePopover(false);
  return (
    <>
      <button
        {...props}
        type="button"
        aria-disabled
        aria-describedby={id}
        onClick={show}
        onFocus={show}
        onBlur={hide}
        onMouseEnter={show}
        onMouseLeave={hide}
      />
      <span
        ref={note}
        id={id}
        role="tooltip"
        popover="manual"
        className="pointer-events-none fixed bottom-auto left-auto m-0 max-w-72 floating rounded-lg px-3 py-2 text-xs font-normal whitespace-normal text-ink"
      >
        {refusal}
      </span>
    </>
  );
}

import { clsx } from 'clsx';
import type { PointerEvent, ReactNode } from 'react';
import { useCursor } from './cursor';
import { useZoom } from './range-controls';

/** Every chart has these, so that stacked ones line up. */
export const LABEL_WIDTH = 72;
export const MARGIN = { top: 6, right: 18, bottom: 0, left: 0 };
export const AXIS_HEIGHT = 26;
export const AXIS = {
  axisLine: false,
  tickLine: false,
  tick: { fill: 'var(--color-faint)', fontSize: 12 },
};

/** As a share of the range; anything shorter is a click. */
const SHORTEST_DRAG = 0.01;

type Props = {
  from: number;
  to: number;
  label: string;
  hasAxis?: boolean;
  className: string;
  children: ReactNode;
};

/** Holds a chart, draws the shared cursor over it, and zooms to what is dragged across. */
export function Plot({ from, to, label, hasAxis = true, className, children }: Props): ReactNode {
  const [cursor, setCursor] = useCursor();
  const zoom = useZoom();
  const shareOf = (at: number): number => Math.min(Math.max((at - from) / (to - from), 0), 1);
  const timeAt = ({ clientX, currentTarget }: PointerEvent<HTMLElement>): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const share = (clientX - left - LABEL_WIDTH) / (width - LABEL_WIDTH - MARGIN.right);
    return from + Math.min(Math.max(share, 0), 1) * (to - from);
  };
  const ends = cursor && [cursor.at, cursor.dragFrom ?? cursor.at].sort((a, b) => a - b);
  const [start = 0, end = 0] = ends ?? [];
  const release = (): void => {
    if (end - start > (to - from) * SHORTEST_DRAG) zoom(start, end);
    setCursor(null);
  };
  return (
    <div
      role="img"
      aria-label={label}
      className={clsx(
        'relative cursor-crosshair touch-pan-y select-none [&_*]:outline-none',
        className,
      )}
      onPointerDown={(event) =>
        event.button === 0 && setCursor({ at: timeAt(event), dragFrom: timeAt(event) })
      }
      onPointerMove={(event) =>
        setCursor({ at: timeAt(event), dragFrom: cursor?.dragFrom ?? null })
      }
      onPointerUp={release}
      onPointerLeave={release}
      onPointerCancel={() => setCursor(null)}
    >
      {children}
      {cursor && start <= to && (
        <div
          className="pointer-events-none absolute top-0"
          style={{ left: LABEL_WIDTH, right: MARGIN.right, bottom: hasAxis ? AXIS_HEIGHT : 0 }}
        >
          <div
            data-cursor
            className="absolute inset-y-0 border-l border-faint bg-accent/15"
            style={{
              left: `${shareOf(start) * 100}%`,
              width: `${(shareOf(end) - shareOf(start)) * 100}%`,
            }}
          />
        </div>
      )}
    </div>
  );
}

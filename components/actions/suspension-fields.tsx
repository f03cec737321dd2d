import { useId, type ReactNode } from 'react';
import { buttonStyle } from '@/components/ui/button-style';
import { FieldError } from '@/components/ui/field-error';
import { INPUT_STYLE } from '@/components/ui/field-style';
import { useNow } from '@/components/ui/live/clock';
import { MAX_REASON_LENGTH } from '@/lib/features/actions/limits';
import { DAY, formatAge, formatTime, MINUTE, parseDuration } from '@/lib/text/time';

// The Reason and Until form fields, which the suspend, freeze and mute dialogs share.
const PRESETS = ['1h', '4h', '24h', '7d'];

/** Formats a timestamp as the value of a `datetime-local` input, in the browser's time zone. */
export function toDateTimeInput(at: number): string {
  return formatTime(at - new Date(at).getTimezoneOffset() * MINUTE).slice(0, 16);
}

/** Converts the value of a `datetime-local` input to a UTC timestamp, or to null if it is empty. */
export function parseDateTimeInput(local: string): string | null {
  return local ? formatTime(new Date(local).getTime()) : null;
}

type Props = { value: string; isRequired?: boolean; onChange(value: string): void };

function OptionalHint({ isRequired }: Pick<Props, 'isRequired'>): ReactNode {
  return !isRequired && <span className="font-normal text-faint">(optional)</span>;
}

export function ReasonField({
  value,
  isRequired,
  placeholder,
  onChange,
}: Props & { placeholder: string }): ReactNode {
  return (
    <label className="block text-sm font-medium">
      Reason <OptionalHint isRequired={isRequired} />
      <input
        required={isRequired}
        value={value}
        maxLength={MAX_REASON_LENGTH}
        onChange={(event) => onChange(event.target.value)}
        placeholder={placeholder}
        className={`${INPUT_STYLE} mt-1.5 h-9`}
      />
    </label>
  );
}

export function UntilField({ value, isRequired, onChange }: Props): ReactNode {
  const [id, now] = [useId(), useNow()];
  const timeLeft = new Date(value).getTime() - now;
  return (
    <div className="text-sm">
      <label htmlFor={id} className="font-medium">
        Until <OptionalHint isRequired={isRequired} />
      </label>
      <div className="mt-1.5 flex flex-wrap items-center gap-1">
        <input
          id={id}
          type="datetime-local"
          required={isRequired}
          value={value}
          min={toDateTimeInput(now + MINUTE)}
          max={toDateTimeInput(now + 365 * DAY)}
          onChange={(event) => onChange(event.target.value)}
          className={`${INPUT_STYLE} mr-1 h-9 sm:w-56`}
        />
        {PRESETS.map((length) => (
          <button
            key={length}
            type="button"
            className={buttonStyle('quiet', 'px-2')}
            onClick={() => onChange(toDateTimeInput(now + (parseDuration(length) ?? 0) + MINUTE))}
          >
            +{length}
          </button>
        ))}
      </div>
      <FieldError>{timeLeft <= 0 && 'Choose a time in the future.'}</FieldError>
      {timeLeft > 0 && (
        <p className="mt-1 text-xs text-faint">
          Ends in {formatAge(timeLeft)} ({Intl.DateTimeFormat().resolvedOptions().timeZone} time).
          Updates resume automatically only if Tagtrail is running at that time.
        </p>
      )}
    </div>
  );
}

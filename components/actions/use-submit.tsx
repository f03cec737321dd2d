import { useRef, useState, type ReactNode } from 'react';
import type { ActionResult } from '@/lib/auth/scope/audited';
import { describeActionError } from './action-error';

type Submitter = {
  isBusy: boolean;
  /** Says why the last attempt failed. */
  failure: ReactNode;
  submit<Result extends ActionResult>(
    action: () => Promise<Result>,
    onDone?: (result: Result) => void,
  ): void;
};

/** For actions that end at once, and so need no progress card. */
export function useSubmit(): Submitter {
  const [isBusy, setBusy] = useState(false);
  // State would not have changed yet at the second click of a double click.
  const isSending = useRef(false);
  const [error, setError] = useState<string | null>(null);
  return {
    isBusy,
    failure: error && (
      <p role="alert" className="text-sm wrap-anywhere text-critical">
        {error}
      </p>
    ),
    submit(action, onDone) {
      if (isSending.current) return;
      isSending.current = true;
      setBusy(true);
      void action()
        .then(
          (result) => {
            setError(result.error);
            if (!result.error) onDone?.(result);
          },
          (thrown: unknown) => setError(describeActionError(thrown)),
        )
        .finally(() => {
          isSending.current = false;
          setBusy(false);
        });
    },
  };
}

import { useRef, useState, type ReactNode } from 'react';
import type { ActionResult } from '@/lib/auth/scope/audited';
import { describeActionError } from './action-error';

type Submitter = {
  isBusy: boolean;
  /** The error message of the last attempt, ready to render. It is null if the attempt succeeded. */
  failure: ReactNode;
  submit<Result extends ActionResult>(
    action: () => Promise<Result>,
    onDone?: (result: Result) => void,
  ): void;
};

/** Submits a server action that finishes immediately, and so does not need a progress card. */
export function useSubmit(): Submitter {
  const [isBusy, setBusy] = useState(false);
  // This ref blocks the second click of a double click, which can arrive before `isBusy` has updated.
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

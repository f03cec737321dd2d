import { TriangleAlert } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { buttonStyle } from '@/components/ui/button-style';
import { Command } from '@/components/ui/command';
import { Modal } from '@/components/ui/modal';
import { LONGEST_REASON } from '@/lib/actions/limits';
import { capitalise, count } from '@/lib/text/words';
import type { Controls } from '@/lib/views/controls';

type Props = {
  verb: 'suspend' | 'resume';
  controls: Controls;
  onConfirm(reason: string): void;
  onClose(): void;
};

export function ConfirmDialog({ verb, controls, onConfirm, onClose }: Props): ReactNode {
  const { target, noun, apps, whileSuspended, undoWarning, actions } = controls;
  const [reason, setReason] = useState('');
  return (
    <Modal
      title={`${capitalise(verb)} ${noun} ${target.namespace}/${target.name}?`}
      onClose={onClose}
    >
      <form
        className="space-y-4 p-5 pt-2"
        onSubmit={(event) => {
          event.preventDefault();
          onConfirm(reason);
        }}
      >
        <p className="text-soft">
          This affects <strong className="font-semibold text-ink">{count(apps, 'app')}</strong> on{' '}
          {target.cluster}. {verb === 'suspend' && whileSuspended}
        </p>
        {undoWarning && (
          <p className="flex gap-2 rounded-lg bg-warning-fill/12 p-3 text-sm">
            <TriangleAlert aria-hidden className="mt-0.5 size-4 shrink-0 text-warning" />
            {undoWarning}
          </p>
        )}
        {verb === 'suspend' && (
          <label className="block text-sm font-medium">
            Reason <span className="font-normal text-faint">(optional)</span>
            <input
              value={reason}
              maxLength={LONGEST_REASON}
              onChange={(event) => setReason(event.target.value)}
              placeholder="Shown to whoever finds it suspended"
              className="mt-1.5 h-9 w-full rounded-lg border border-line-strong px-3 font-normal placeholder:text-faint"
            />
          </label>
        )}
        <Command>{actions[verb].command}</Command>
        <div className="flex justify-end gap-2">
          <button type="button" className={buttonStyle()} onClick={onClose}>
            Cancel
          </button>
          <button type="submit" className={buttonStyle('primary')}>
            {capitalise(verb)}
          </button>
        </div>
      </form>
    </Modal>
  );
}

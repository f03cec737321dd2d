import type { ReactNode } from 'react';
import { ActionButton } from '@/components/actions/action-button';
import { listHoldActions } from '@/components/actions/intent';
import type { AutomationDetail } from '@/lib/features/automations/automation';

export function AutomationActions({
  detail: { controls, rescan, findingCodes },
  children,
}: {
  detail: AutomationDetail;
  children: ReactNode;
}): ReactNode {
  if (!controls) return null;
  const { suspended, actions } = controls;
  // A hung run ignores reconcile requests, so Reconcile must not be the primary button then.
  const isStalled = findingCodes.includes('automation-stalled');
  const { refusal } = actions.reconcile;
  return (
    <div className="shrink-0 space-y-1.5">
      <div className="flex flex-wrap gap-2 max-sm:*:px-2.5 md:justify-end">
        <ActionButton
          verb="reconcile"
          controls={controls}
          {...actions.reconcile}
          variant={suspended || isStalled ? 'secondary' : 'primary'}
        />
        <ActionButton verb="rescan" controls={controls} {...rescan} />
        {listHoldActions(controls).map((verb) => (
          <ActionButton
            key={verb}
            verb={verb}
            controls={controls}
            {...actions[verb]}
            variant={suspended && !controls.freeze ? 'primary' : 'secondary'}
          />
        ))}
        {children}
      </div>
      <p className="text-xs text-faint md:text-right">
        {refusal ?? 'Reconcile commits tags that are already selected. Rescan looks for new tags.'}
      </p>
    </div>
  );
}

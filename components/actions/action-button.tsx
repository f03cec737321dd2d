import { Pause, Play, RefreshCw, ScanSearch, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { buttonStyle, type ButtonVariant } from '@/components/ui/button-style';
import type { Controls } from '@/lib/views/controls';
import { useAct, type Verb } from './action-tracker';

export const VERBS: Record<Verb, { label: string; icon: LucideIcon }> = {
  reconcile: { label: 'Reconcile', icon: RefreshCw },
  rescan: { label: 'Rescan images', icon: ScanSearch },
  suspend: { label: 'Suspend', icon: Pause },
  resume: { label: 'Resume', icon: Play },
};

type Props = {
  verb: Verb;
  controls: Controls;
  command: string | null;
  refusal: string | null;
  variant?: ButtonVariant;
};

export function ActionButton({ verb, controls, command, refusal, variant }: Props): ReactNode {
  const act = useAct();
  const { label, icon: Icon } = VERBS[verb];
  return (
    <button
      type="button"
      disabled={refusal !== null}
      title={refusal ?? command ?? undefined}
      className={buttonStyle(variant)}
      onClick={() => act(verb, controls)}
    >
      <Icon aria-hidden />
      {label}
    </button>
  );
}

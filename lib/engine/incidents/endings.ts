// Decides when, and with which outcome, each finding of an incident ends.
import type { Context } from '@/lib/analysis/context';
import { withEnd, type Member, type IncidentOutcome } from '@/lib/store/incident';
import { confirmationTimeOf } from '@/lib/store/incident-part';
import { checkRecovery, type RecoveryBlocker } from './recovery';
import { lacksRequiredInputs } from './visibility';

/** Where an open member stands. `blind` means that its finding may be missing only because an input cannot be read. */
export type MemberState = 'reported' | 'blind' | RecoveryBlocker | 'clearing';

/** What the current findings say about a member, if they say anything. */
export type MemberObservation = 'reported' | 'accepted' | 'superseded' | null;

export class MemberEndTracker {
  /** Not stored: only the minutes that this process has watched count towards an end. */
  private readonly pending = new WeakMap<Member, { at: number; outcome: IncidentOutcome }>();
  private readonly states = new WeakMap<Member, MemberState>();

  stateOf(member: Member): MemberState {
    return this.states.get(member) ?? 'blind';
  }

  /** Brings an open member up to date. Returns whether it has to be saved, or only shown again. */
  update(context: Context, member: Member, observation: MemberObservation): 'save' | 'show' | null {
    const { now } = context.snapshot;
    const { isPresent, suspendedAt } = member;
    const before = this.states.get(member);
    const found = observation ?? this.inspect(context, member);
    // A finding whose inputs cannot be read is not marked as gone.
    if (found !== 'blind') member.isPresent = found === 'reported';
    if (found === 'suspended') member.suspendedAt = now;

    if (
      found === 'recovered' ||
      found === 'deleted' ||
      found === 'accepted' ||
      found === 'superseded'
    ) {
      const earlier = this.pending.get(member);
      const end = earlier?.outcome === found ? earlier : { at: now, outcome: found };
      this.pending.set(member, end);
      this.states.set(member, 'clearing');
      if (now - end.at >= confirmationTimeOf(found)) {
        this.pending.delete(member);
        Object.assign(member, withEnd(member, end));
        return 'save';
      }
    } else {
      this.pending.delete(member);
      this.states.set(member, found);
    }
    if (member.isPresent !== isPresent || (member.suspendedAt && !suspendedAt)) return 'save';
    return before === this.states.get(member) ? null : 'show';
  }

  private inspect(context: Context, member: Member): ReturnType<typeof checkRecovery> {
    if (lacksRequiredInputs(context, member)) return 'blind';
    return checkRecovery(context, member, this.pending.get(member)?.outcome === 'recovered');
  }
}

/** `active` includes a fault that is no longer reported but has not recovered. */
export type Phase = 'active' | 'clearing' | 'blind' | 'resolved';

/** `standings` are those of a part's open members. */
export function phaseOf(standings: readonly MemberState[]): Phase {
  if (standings.length === 0) return 'resolved';
  if (standings.includes('reported')) return 'active';
  if (standings.includes('blind')) return 'blind';
  return standings.every((each) => each === 'clearing') ? 'clearing' : 'active';
}

/** What keeps a part open when none of its findings is reported. */
export function findRecoveryBlocker(standings: readonly MemberState[]): RecoveryBlocker | null {
  if (standings.includes('reported')) return null;
  return (
    standings.find((each) => each !== 'reported' && each !== 'blind' && each !== 'clearing') ?? null
  );
}

// Decides when, and with which outcome, each finding of an incident ends.
import type { Context } from '@/lib/analysis/context';
import { withEnd, type Member, type IncidentOutcome } from '@/lib/store/incident';
import { confirmationTimeOf } from '@/lib/store/incident-part';
import { checkRecovery, type RecoveryBlocker } from './recovery';
import { lacksRequiredInputs } from './visibility';

/**
 * The state of an open member (one finding of an incident). `blind` means that the finding may be missing
 * only because Tagtrail cannot read the data behind it.
 */
export type MemberState = 'reported' | 'blind' | RecoveryBlocker | 'clearing';

/** The member's status according to the current findings, or null if they do not include it. */
export type MemberObservation = 'reported' | 'accepted' | 'superseded' | null;

export class MemberEndTracker {
  /**
   * The ends that are waiting to be confirmed. They are kept only in memory, so that time in which Tagtrail
   * was stopped does not count towards the confirmation.
   */
  private readonly pending = new WeakMap<Member, { at: number; outcome: IncidentOutcome }>();
  private readonly states = new WeakMap<Member, MemberState>();

  stateOf(member: Member): MemberState {
    return this.states.get(member) ?? 'blind';
  }

  /**
   * Updates an open member. Returns `save` if it must be stored, `show` if only pages need a refresh, and
   * null if nothing changed.
   */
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

/**
 * The state of an incident. `active` includes a fault that is no longer reported but has not recovered.
 * `clearing` waits for an end to be confirmed, and `blind` means that Tagtrail cannot check the fault.
 */
export type Phase = 'active' | 'clearing' | 'blind' | 'resolved';

/** Combines the states of the open members into one phase for the incident, or for a part of it. */
export function phaseOf(states: readonly MemberState[]): Phase {
  if (states.length === 0) return 'resolved';
  if (states.includes('reported')) return 'active';
  if (states.includes('blind')) return 'blind';
  return states.every((each) => each === 'clearing') ? 'clearing' : 'active';
}

/** Returns the reason why an incident is still open although none of its findings is reported any more. */
export function findRecoveryBlocker(states: readonly MemberState[]): RecoveryBlocker | null {
  if (states.includes('reported')) return null;
  return (
    states.find((each) => each !== 'reported' && each !== 'blind' && each !== 'clearing') ?? null
  );
}

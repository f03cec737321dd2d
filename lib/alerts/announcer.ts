// Compares each incident with what the webhook was last told, and queues the difference.
import { ranked, type Incident } from '@/lib/incidents/incident';
import type { Severity } from '@/lib/rules/finding';
import type { Store } from '@/lib/store/store';
import { MINUTE } from '@/lib/text/time';
import { messageFor, summaryOf, type Occasion } from './messages';

/** A fault that worsens as it unfolds is one piece of news. */
const QUIET_AFTER_TELLING = 30 * MINUTE;

function severityOf({ members }: Incident): Severity {
  return ranked(members.filter(({ finding }) => !finding.muted))[0]?.finding.severity ?? 'info';
}

function occasionOf(incident: Incident, now: number): Occasion | null {
  const { told, resolvedAt } = incident;
  if (resolvedAt !== null) return told?.isOpen ? 'Resolved' : null;
  const severity = severityOf(incident);
  if (severity === 'info') return null;
  if (!told?.isOpen) return told ? 'Reopened' : 'Opened';
  const isWorse = severity === 'critical' && told.severity !== 'critical';
  return isWorse && now - told.at >= QUIET_AFTER_TELLING ? 'Now critical' : null;
}

/** With `isFirst`, the faults that were there already become one summary. */
export function announce(
  store: Store,
  incidents: readonly Incident[],
  origin: string,
  now: number,
  isFirst: boolean,
): void {
  // The message and the note that it was sent are one write, so a crash neither loses nor repeats it.
  const tell = (text: string | null, about: readonly Incident[]): void => {
    const toldOf = (incident: Incident): Incident['told'] => ({
      isOpen: incident.resolvedAt === null,
      severity: severityOf(incident),
      at: now,
    });
    store.transaction(() => {
      if (text) store.outbox.add(text, Date.now());
      for (const incident of about) store.incidents.put({ ...incident, told: toldOf(incident) });
    });
    for (const incident of about) incident.told = toldOf(incident);
  };

  const untold = isFirst ? incidents.filter((each) => occasionOf(each, now) === 'Opened') : [];
  if (untold.length > 1) tell(summaryOf(untold, origin), untold);
  for (const incident of incidents) {
    const occasion = occasionOf(incident, now);
    if (occasion) tell(messageFor(occasion, incident, origin), [incident]);
    // Once it has eased, turning critical again is news again.
    else if (
      incident.told?.isOpen &&
      incident.told.severity === 'critical' &&
      severityOf(incident) === 'warning'
    )
      tell(null, [incident]);
  }
}

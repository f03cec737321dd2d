import type { RichFinding } from '@/lib/model/rich-finding';
import type { Incident } from '@/lib/store/incident';
import { OWNER } from './fleet';
import type { Build } from './manifests';

/** A stored incident whose findings all share its times. A finding needs only the fields that the test reads. */
export function incidentWith(findings: object[], more: Partial<Incident> = {}): Incident {
  const { openedAt = 1, startedAt = openedAt, resolvedAt = null } = more;
  const end = resolvedAt === null ? null : { at: resolvedAt, outcome: 'recovered' as const };
  return {
    id: 'a1',
    cluster: 'lab',
    cause: '',
    controller: null,
    startedAt,
    openedAt,
    resolvedAt,
    notified: {},
    members: (findings as RichFinding[]).map((finding) => ({
      finding,
      isPresent: end === null,
      requiredInputs: [],
      apps: [],
      shares: [],
      startedAt,
      periods: [{ openedAt, end }],
    })),
    log: [],
    ...more,
  };
}

/**
 * Builds a team's ImageRepository, in a namespace named after the team. All failing repositories have the
 * same error, so they are grouped into one incident.
 */
export function scanOf(b: Build, team: string, isFailing = false, spec: object = {}) {
  const failure = {
    reason: 'ReadOperationFailed',
    message: 'scan failed: UNAUTHORIZED: authentication required',
  };
  return b.repository('web', {
    namespace: team,
    labels: { [OWNER]: team },
    failure: isFailing ? failure : undefined,
    spec: { image: `registry.example.com/${team}`, interval: '72h', ...spec },
  });
}

import { memoryOf, type Context } from '@/lib/analysis/context';
import {
  expectedDeployment,
  isUnwatched,
  findOutageAffecting,
  scopeEvidence,
} from '@/lib/analysis/outages';
import { kubectl } from '@/lib/model/commands';
import { controllerOf, controllerStartedAt } from '@/lib/model/controllers';
import { FLUX_KINDS, IMAGE_KINDS } from '@/lib/model/kinds';
import { controllerName, dataOf, describeMoment, nameOf } from '@/lib/model/mentions';
import type { ImageObject } from '@/lib/model/objects';
import { evaluatedAt } from '@/lib/model/snapshot';
import { isPaused, wasEverReconciled } from '@/lib/model/status';
import { say, type Text } from '@/lib/text/spans';
import { formatAge, MINUTE } from '@/lib/text/time';
import { forKinds, type Rule, type Verdict } from './rule';

const CAUSES = ['unwatched', 'controller-down'] as const;
type Cause = (typeof CAUSES)[number];

const GRACE = 5 * MINUTE;

type Explanation = Pick<Verdict<Cause>, 'cause' | 'evidence' | 'fix' | 'causedBy'> & {
  because: Text;
};

function explain(context: Context, object: ImageObject): Explanation {
  const { snapshot } = context;
  const name = FLUX_KINDS[object.kind].controller;
  if (isUnwatched(snapshot, object)) {
    return {
      cause: 'unwatched',
      because: say`No controller watches it.`,
      evidence: scopeEvidence(snapshot, object),
      fix: {
        text: say`Give it the namespace and labels that a controller watches, or start a shard for it.`,
      },
    };
  }
  const outage = findOutageAffecting(context, object);
  if (outage) {
    return {
      cause: 'controller-down',
      because: say`${controllerName(outage.subject)} is down.`,
      evidence: [],
      fix: {
        text: say`Bring ${controllerName(outage.subject)} back; it then picks this up by itself.`,
      },
      causedBy: { code: 'controller-down', subject: outage.subject },
    };
  }
  const deployment = controllerOf(snapshot, object) ?? expectedDeployment(snapshot, name);
  return {
    cause: null,
    because: say`Its first run may have hung, or the controller may not be allowed to see it.`,
    evidence: [],
    fix: {
      text: say`Look for its name in the log of ${controllerName(deployment)}.`,
      command: dataOf(
        deployment,
        kubectl(snapshot, deployment.namespace, 'logs', `deployment/${deployment.name}`),
      ),
    },
  };
}

export const neverReconciled: Rule<Cause> = {
  code: 'never-reconciled',
  causes: CAUSES,
  needs: [...IMAGE_KINDS, 'Deployment'],
  evaluatesManifests: false,
  label: 'Never ran',
  blocksApps: true,
  incident: null,
  checks: forKinds(IMAGE_KINDS, (context, object) => {
    const { createdAt } = object;
    if (wasEverReconciled(object) || isPaused(object) || createdAt === null) return null;
    const now = evaluatedAt(context.snapshot, object);
    const owedSince = Math.max(createdAt, memoryOf(context, object)?.resumedAt ?? 0);
    if (now === null || now <= owedSince + GRACE) return null;

    const { because, evidence, ...explanation } = explain(context, object);
    // A controller that has just come up is still working through its backlog.
    const startedAt = controllerStartedAt(context.snapshot, object) ?? 0;
    if (explanation.cause === null && now <= startedAt + GRACE) return null;

    return {
      ...explanation,
      severity: 'warning',
      title: explanation.cause === 'unwatched' ? 'No controller watches it' : 'Never reconciled',
      summary: say`${nameOf(object)} has had no status in the ${formatAge(now - createdAt)} since it was created. ${because}`,
      since: createdAt,
      evidence: [{ label: 'Created', value: describeMoment(createdAt, now) }, ...evidence],
    };
  }),
};

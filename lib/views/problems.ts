// One cause, one problem: findings that share a cause are shown together.
import { appsBehind, automationsNear } from '@/lib/flux/chain';
import { controllerOf } from '@/lib/flux/controllers';
import { groupBy } from '@/lib/flux/group-by';
import { isFluxKind } from '@/lib/flux/kinds';
import { idOf, type Controller, type FluxObject } from '@/lib/flux/model';
import { find } from '@/lib/flux/snapshot';
import { affectedBy } from '@/lib/rules/controller-down';
import type { Finding } from '@/lib/rules/finding';
import { outagesOf } from '@/lib/rules/outages';
import { registryOf } from '@/lib/rules/scan-failing';
import type { Monitor } from '@/lib/runtime/monitor';
import { controllerControlsOf, type ControllerControls } from './controller-controls';
import { controlsOf, type Controls } from './controls';
import { pathOf } from './paths';
import { clusterNamed, type Viewer } from './viewer';

const MEMBERS_SHOWN = 8;

export type ProblemMember = {
  finding: Finding;
  href: string;
  controls: Controls | null;
  /** The one action that can help, if any can. */
  action: 'reconcile' | 'resume' | null;
  /** Set when what helps is a restart of its controller. */
  restart: ControllerControls | null;
};

export type Problem = {
  key: string;
  members: [ProblemMember, ...ProblemMember[]];
  total: number;
  apps: number;
};

function objectOf(
  monitor: Monitor,
  { object: { kind, namespace, name } }: Finding,
): FluxObject | null {
  return isFluxKind(kind)
    ? find(monitor.current.snapshot, kind, { namespace: namespace ?? '', name })
    : null;
}

/** The ids of the apps that findings hold up. */
export function appsHeldUp(viewer: Viewer, findings: readonly Finding[]): Set<string> {
  const apps = new Set<string>();
  // Which apps a HelmRelease deploys is not known.
  for (const finding of findings.filter(({ code }) => code !== 'helm-release-stuck')) {
    const monitor = clusterNamed(viewer, finding.object.cluster);
    const { snapshot } = monitor.current;
    const outage = outagesOf(monitor.current).find(
      ({ subject }) => idOf(subject) === idOf(finding.object),
    );
    const objects = outage
      ? affectedBy(snapshot, outage)
      : [objectOf(monitor, finding) ?? []].flat();
    for (const app of objects.flatMap((object) => appsBehind(snapshot, object))) {
      if (viewer.caller.sees(monitor.name, app.namespace)) apps.add(`${monitor.name}/${idOf(app)}`);
    }
  }
  return apps;
}

function helpfulAction({ code, fix }: Finding): ProblemMember['action'] {
  if (code === 'suspended') return 'resume';
  // A rescan would prolong a rate limit, and a hung run ignores requests.
  return code === 'automation-failing' || (code === 'scan-failing' && fix.command)
    ? 'reconcile'
    : null;
}

function hungController(
  { current: { snapshot } }: Monitor,
  finding: Finding,
  object: FluxObject | null,
): Controller | null {
  const {
    code,
    cause,
    object: { namespace, name },
  } = finding;
  if (code === 'worker-stuck' || cause === 'no-leader')
    return find(snapshot, 'Deployment', { namespace: namespace ?? '', name });
  const isHung = code.endsWith('-stalled') && cause !== 'controller-down';
  return object && isHung ? controllerOf(snapshot, object) : null;
}

function memberOf(viewer: Viewer, finding: Finding): ProblemMember {
  const monitor = clusterNamed(viewer, finding.object.cluster);
  const object = objectOf(monitor, finding);
  const controls = object && controlsOf(viewer, { monitor, object });
  const near = object ? automationsNear(monitor.current.snapshot, object) : [];
  const automation = near.find(({ namespace }) => viewer.caller.sees(monitor.name, namespace));
  const hung = hungController(monitor, finding, object);
  const isRestartable = hung && viewer.caller.sees(monitor.name, hung.namespace);
  return {
    finding,
    href: pathOf(monitor.slug, automation ?? finding.object),
    restart: isRestartable ? controllerControlsOf(viewer, monitor, hung) : null,
    controls,
    action: helpfulAction(finding),
  };
}

function causeKey(viewer: Viewer, finding: Finding): string {
  const { id, object, code, cause, severity, title } = finding;
  const found = objectOf(clusterNamed(viewer, object.cluster), finding);
  // A sick controller's symptoms are one problem, unless a finding has others to explain.
  const explainsOthers = code === 'controller-down' || code === 'worker-stuck';
  if (object.kind === 'Deployment' && !explainsOthers) return `${object.cluster}|${idOf(object)}`;
  if (!found || (cause === null && code.endsWith('-failing'))) return id;
  const registry =
    code === 'scan-failing' && found.kind === 'ImageRepository' ? registryOf(found.image) : '';
  return [object.cluster, code, title, severity, registry].join('|');
}

/** Keeps the order of `findings`. A finding goes under the one that caused it, if that is there. */
export function groupFindings(
  viewer: Viewer,
  findings: readonly Finding[],
): Map<string, Finding[]> {
  const ids = new Set(findings.map(({ id }) => id));
  return groupBy(findings, (finding) =>
    finding.causedBy && ids.has(finding.causedBy) ? finding.causedBy : causeKey(viewer, finding),
  );
}

export function problemsOf(viewer: Viewer, groups: Iterable<[string, Finding[]]>): Problem[] {
  return [...groups].flatMap(([key, findings]): Problem[] => {
    const [lead, ...others] = findings
      .slice(0, MEMBERS_SHOWN)
      .map((finding) => memberOf(viewer, finding));
    return lead
      ? [
          {
            key,
            members: [lead, ...others],
            total: findings.length,
            apps: appsHeldUp(viewer, findings).size,
          },
        ]
      : [];
  });
}

// Helpers that perform a user's freeze and hold actions on a `ChangingCluster`.
import { resume } from '@/lib/features/actions/resume';
import { suspend } from '@/lib/features/actions/suspend';
import { freeze, thaw } from '@/lib/features/holds/freeze';
import { holdsPage } from '@/lib/features/holds/holds';
import { formatTime } from '@/lib/text/time';
import type { ChangingCluster } from './changing-cluster';
import { ask, type Asker } from './demo';
import { ownedBy, workload } from './chain';
import type { Build } from './manifests';

/** An automation in a namespace of its own, with one app that runs in each of these environments. */
export function teamWith(b: Build, name: string, ...environments: string[]) {
  const options = { namespace: name };
  return [
    b.git('config', options),
    b.repository(name, options),
    b.policy(name, {
      ...options,
      spec: { imageRepositoryRef: { name } },
      status: { latestRef: { name: `registry.example.com/${name}`, tag: '1.0.0' } },
    }),
    b.automation(name, { ...options, interval: '1000h' }),
    ...environments.map((environment) =>
      workload({
        name,
        namespace: `${name}-${environment}`,
        image: `registry.example.com/${name}:1.0.0`,
        labels: ownedBy('apps'),
      }),
    ),
  ];
}

export function personOn(cluster: ChangingCluster, become = (admin: Asker) => admin) {
  const asker = () => become(cluster.admin);
  const target = (name: string) => ({
    cluster: 'lab',
    kind: 'ImageUpdateAutomation',
    namespace: name,
    name,
  });
  const after = (duration?: number) => (duration ? formatTime(cluster.now + duration) : null);
  const page = () => ask(asker(), holdsPage);
  return {
    freeze: (environment: string, duration: number, reason = 'Launch day') =>
      ask(asker(), freeze, { environment, until: after(duration), reason }),
    thaw: (environment: string) => ask(asker(), thaw, { environment }),
    suspend: (name: string, duration?: number, reason?: string) =>
      ask(asker(), suspend, { target: target(name), until: after(duration), reason }),
    resume: (name: string, isException = false) =>
      ask(asker(), resume, { target: target(name), isException }),
    card: (environment: string) =>
      page().environments.find(({ name }) => name === environment)?.freeze ?? null,
    holds: (name: string) => page().holds.items.filter((hold) => hold.name === name),
  };
}

const HOLD_CODES = ['freeze-incomplete', 'resume-overdue', 'suspension-undone'];

export function holdWarnings({ monitor }: ChangingCluster) {
  return monitor.current.findings
    .filter(({ code, severity }) => HOLD_CODES.includes(code) && severity === 'warning')
    .map(({ code, cause, object }) => `${code}/${cause} ${object.name}`);
}

// Cases for freezes and timed suspensions, as `tagtrail check` sees them: from the objects, with no database.
import { DAY, formatTime } from '@/lib/text/time';
import type { Case } from '../support/cases';
import { workload } from '../support/chain';
import { annotated, frozen } from '../support/fleet';
import type { Build, Manifest } from '../support/manifests';

const SUSPENDED = { spec: { suspend: true } };

/** Builds a cluster with one app for each automation, in that automation's namespace. */
function prod(b: Build, ...automations: Manifest[]) {
  return [
    ...b.flux(),
    workload({ namespace: 'apps', labels: {} }),
    ...automations.flatMap((automation) => {
      const { namespace } = automation.metadata;
      return [
        automation,
        b.git('config', { namespace }),
        b.repository('web', { namespace }),
        b.policy('web', { namespace }),
      ];
    }),
  ];
}

/** With no configuration, every app is in an environment that is named after the cluster. */
const freezeOf = (b: Build, automation: Manifest) => frozen(b, automation, ['dump', 'lab'], '1h');

export const freezeCases: Case[] = [
  {
    name: 'an automation that a freeze has suspended is only info',
    objects: (b) => prod(b, freezeOf(b, b.automation('web', SUSPENDED))),
    expected: ['info suspended web'],
    says: ['Launch day', 'the freezes of dump and lab'],
  },
  {
    name: 'an automation that was resumed during a freeze',
    objects: (b) => prod(b, freezeOf(b, b.automation())),
    expected: ['warning freeze-incomplete/not-suspended web'],
    says: ['flux suspend image update web -n apps'],
  },
  {
    name: 'an automation that was added while no Tagtrail was running',
    objects: (b) =>
      prod(
        b,
        freezeOf(b, b.automation('web', SUSPENDED)),
        b.automation('new', { namespace: 'other' }),
      ),
    expected: ['info suspended web', 'warning freeze-incomplete/not-covered new'],
  },
];

const endingAt = (b: Build, until: string) =>
  prod(b, annotated(b.automation('web', SUSPENDED), { 'tagtrail.dev/suspended-until': until }));

export const overdueCases: Case[] = [
  {
    name: 'a suspension whose end has passed',
    objects: (b) => endingAt(b, b.ago('10m')),
    expected: ['info suspended web', 'warning resume-overdue/suspension web'],
    says: ['flux resume image update web -n apps'],
  },
  {
    name: 'a suspension whose end is still to come',
    objects: (b) => endingAt(b, formatTime(Date.parse(b.ago('0')) + DAY)),
    expected: ['info suspended web'],
  },
];

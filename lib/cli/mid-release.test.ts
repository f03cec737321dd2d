// `check` lists each kind separately. During a release, some lists are therefore newer than others.
import { range } from 'es-toolkit';
import { expect, test } from 'vitest';
import { evaluate } from '@/lib/rules/evaluate';
import { NOW } from '@/tests/support/cases';
import { connectionTo } from '@/tests/support/fixed-cluster';
import { builderFor } from '@/tests/support/manifests';
import { running } from '@/tests/support/pods';
import { SMALL_TEAM, Team } from '@/tests/support/team';
import { readCluster } from './load-contexts';

const build = builderFor('2.8', () => NOW);
const CONTROLLERS = ['image-automation', 'image-reflector', 'source'].flatMap((name) =>
  running(build, `${name}-controller`),
);

test.each([
  ['a Deployment', 0],
  ['a HelmRelease', 4],
])(
  'a healthy release of %s gives no warning if only some lists have it, unless it fits between two',
  async (_, app) => {
    const team = new Team(build, 0, { ...SMALL_TEAM, helmReleases: 1, hasLongTags: true });
    const before = { objects: team.manifests, files: team.files };
    const changes = team.release(app);
    const falseAlarms = [];
    for (const subset of range(2 ** changes.length)) {
      const seen = changes.filter((_, index) => subset & (1 << index));
      const kinds = seen.map(({ kind }) => kind);
      // The lists are requested together, so a whole release, from scan to rollout, does not fit between two.
      const hasScan = kinds.includes('ImageRepository') || kinds.includes('ImagePolicy');
      if (kinds.includes('Deployment') && !hasScan) continue;
      const connection = await connectionTo({
        objects: [...before.objects, ...seen, ...CONTROLLERS],
        files: kinds.includes('GitRepository') ? team.files : before.files,
      });
      for (const { severity, code, cause } of evaluate(await readCluster(connection)).findings)
        if (severity !== 'info') falseAlarms.push(`${code}/${cause} with new ${kinds.join(', ')}`);
    }
    expect(falseAlarms).toEqual([]);
  },
);

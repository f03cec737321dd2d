// Every version of Tagtrail must read all the data that any earlier version stored. Never edit or remove a
// fixture.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { makeStored } from '@/tests/support/make-stored';
import {
  CURRENT,
  lettersOf,
  openStored,
  readingsOf,
  rendered,
  snapshotOf,
  STORED,
  tenantOf,
  type Expected,
} from '@/tests/support/stored';

it('has a fixture of the current format', async () => {
  const folder = join(STORED, CURRENT);
  if (process.env.ADD_FIXTURE && !existsSync(folder)) await makeStored(folder);
  expect(existsSync(folder), 'Add it with ADD_FIXTURE=1 npm test -- unit stored').toBe(true);
}, 180_000);

describe.each(readdirSync(STORED))('%s', (name) => {
  const folder = join(STORED, name);
  const read = (file: string) => JSON.parse(readFileSync(join(folder, file), 'utf8'));
  const { now, links, readings }: Expected = read('expected.json');

  it('gives its history, incidents, audit log, captures and metrics', () => {
    // The order of incidents that opened at the same instant is not guaranteed.
    const inOrder = ({ incidents, ...rest }: typeof readings) => ({
      ...rest,
      incidents: (incidents as { id: string }[]).toSorted((a, b) => a.id.localeCompare(b.id)),
    });
    expect(inOrder(readingsOf(openStored(folder, now)))).toMatchObject(inOrder(readings));
  });

  it("keeps each policy's recent rollouts", () => {
    const { objects } = openStored(folder, now).runtime.clusters[0]!.recorder.memory;
    const policies = [...objects].filter(([id]) => id.startsWith('ImagePolicy/payments/'));
    expect(policies).not.toEqual([]);
    for (const [, { rollouts }] of policies)
      expect(rollouts?.at(-1)).toMatchObject({
        tag: expect.any(String),
        times: expect.any(Object),
      });
  });

  it('opens each link, as a page, as Markdown and for a tenant', async () => {
    const viewer = openStored(folder, now);
    expect(snapshotOf(viewer, links[0]!.token)).toMatchObject(read('snapshot.json'));
    for (const { token, html, markdown, tenant } of links) {
      const lostFrom = (text: string, sentences: string[]) =>
        sentences.filter((each) => !text.includes(lettersOf(each)));
      expect(lostFrom(await rendered(viewer, token), html)).toEqual([]);
      expect(lostFrom(await rendered(viewer, token, 'markdown'), markdown)).toEqual([]);
      const forTenant = await rendered(tenantOf(viewer), token);
      expect(lostFrom(forTenant, tenant)).toEqual([]);
      // Each link contains data from outside the tenant's namespace, which the tenant must not see.
      expect(lostFrom(forTenant, html)).not.toEqual([]);
    }
  });
});

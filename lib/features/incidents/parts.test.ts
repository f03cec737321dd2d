// Tests an incident that affects two teams, otter and zebra, from the view of each team and of an admin.
import { describe, expect, it } from 'vitest';
import { createViewer } from '@/lib/auth/scope/viewer';
import { mute } from '@/lib/features/findings/mute';
import { revoke, share } from '@/lib/features/share/share';
import { sharedFile, sharePreview } from '@/lib/features/share/snapshot-files';
import { formatTime } from '@/lib/text/time';
import { ask, type Asker } from '@/tests/support/demo';
import { incidentWith, scanOf } from '@/tests/support/incidents';
import { serveWatched } from '@/tests/support/serve-watched';
import { tenantOf } from '@/tests/support/tenant';
import { Watched } from '@/tests/support/watched';
import { acknowledge, addNote, closeIncident } from './amend-incident';
import { incidentPage } from './incident';
import { incidentsPage, listIncidents } from './incidents';

async function failingFor(...teams: string[]) {
  const lab = new Watched('2.8', (b) => [
    ...b.flux(),
    ...teams.map((team) => scanOf(b, team, true)),
  ]);
  const admin = await serveWatched(lab);
  const tenant = (...names: string[]) =>
    tenantOf(admin, `${names[0]}-on-call`, (each) => names.includes(each));
  const set = (team: string, isFailing: boolean, spec?: object) => {
    lab.put(scanOf(lab.build, team, isFailing, spec));
    lab.pass('6m');
  };
  const { id } = lab.evaluator.incidents.recent[0]!;
  return { lab, admin, tenant, otter: tenant('otter'), zebra: tenant('zebra'), id, set };
}

const itemFor = (asker: Asker, filter = {}) => ask(asker, listIncidents, filter).items[0]!;
const activityFor = (asker: Asker, id: string) =>
  ask(asker, incidentPage, { id }).activity.map(({ actor, text, detail }) =>
    [actor, text, detail].filter(Boolean).join(' '),
  );
const countOpen = ({ runtime, caller }: Asker, owner: string[] = []) =>
  createViewer(runtime, caller, { owner, environment: [] }).incidents.countOpen();

describe("a person's action", () => {
  it('is not shown to a tenant who joins later, who can acknowledge their own part', async () => {
    const { admin, otter, zebra, id, set } = await failingFor('otter');
    await ask(otter, acknowledge, { id });
    await ask(otter, addNote, { id, text: 'Rotating the password' });
    set('zebra', true);
    expect(itemFor(zebra)).toMatchObject({ id, acknowledged: null });
    expect(activityFor(zebra, id)).toEqual(['opened the incident']);
    expect(ask(admin, incidentPage, { id })).toMatchObject({
      acknowledged: null,
      partlyAcknowledgedBy: ['otter-on-call'],
    });
    expect((await ask(zebra, acknowledge, { id })).error).toBeNull();
    expect([otter, zebra, admin].map((each) => itemFor(each).acknowledged?.by)).toEqual([
      'otter-on-call',
      'zebra-on-call',
      'zebra-on-call',
    ]);
    expect(activityFor(admin, id)).toContain('otter-on-call acknowledged the incident for otter');
  });

  it("does not change another tenant's pages, even when the fault is fixed and comes back", async () => {
    const pagesOfZebra = async (isOtterBusy: boolean) => {
      const { lab, otter, zebra, id, set } = await failingFor('otter', 'zebra');
      await ask(zebra, acknowledge, { id });
      if (isOtterBusy) {
        const finding = itemFor(otter).findings[0]!.id;
        await ask(otter, acknowledge, { id });
        await ask(otter, addNote, { id, text: 'Ours' });
        await ask(otter, share, { request: { query: { subject: 'incident', id } } });
        for (const isFailing of [false, true]) set('otter', isFailing);
        await ask(otter, mute, { id: finding, options: { length: '1h', reason: 'Known' } });
        set('otter', true, { suspend: true });
        expect((await ask(otter, closeIncident, { id })).error).toBeNull();
        expect(itemFor(otter).outcome).toBe('closed');
      } else lab.pass('18m');
      const pages = [ask(zebra, incidentsPage), ask(zebra, incidentPage, { id }), itemFor(zebra)];
      return JSON.parse(JSON.stringify(pages).replaceAll(id, 'ID'));
    };
    expect(await pagesOfZebra(true)).toEqual(await pagesOfZebra(false));
  });

  it('applies to every namespace for an admin, and otherwise only where the user may make changes', async () => {
    const { admin, otter, zebra, id, set } = await failingFor('otter', 'zebra');
    const reader = {
      ...otter,
      caller: { ...otter.caller, sees: () => true, seesAllOf: () => true },
    };
    await ask(reader, acknowledge, { id });
    expect([otter, zebra].map((each) => itemFor(each).acknowledged?.by)).toEqual([
      'otter-on-call',
      undefined,
    ]);
    await ask(admin, acknowledge, { id });
    expect(itemFor(zebra).acknowledged?.by).toBe('admin');
    for (const isFailing of [false, true])
      for (const team of ['otter', 'zebra']) set(team, isFailing);
    expect([otter, zebra].map((each) => itemFor(each).acknowledged)).toEqual([null, null]);
  });

  it("shows an admin's note to the affected tenants, unless it is restricted", async () => {
    const { admin, otter, zebra, id } = await failingFor('otter', 'zebra');
    expect([admin, otter].map((each) => ask(each, incidentPage, { id }).noteReaders)).toEqual([
      ['otter', 'zebra'],
      ['otter'],
    ]);
    await ask(admin, addNote, { id, text: 'The registry is down' });
    await ask(admin, addNote, { id, text: 'Blame zebra', isRestricted: true });
    for (const tenant of [otter, zebra])
      expect(activityFor(tenant, id).slice(1)).toEqual(['admin wrote a note The registry is down']);
    expect(activityFor(admin, id).at(-1)).toBe('admin wrote a restricted note Blame zebra');
  });
});

describe('one team’s part of an incident, once it is fixed', () => {
  it('is shown as resolved to its tenant and its owner, also after a restart and a day later', async () => {
    const { lab, admin, otter, zebra, id, set } = await failingFor('otter', 'zebra');
    lab.pass('1m');
    const resolvedAt = formatTime(lab.now);
    set('otter', false);
    lab.start();
    lab.step = 20 * 60_000;
    lab.pass('25h');
    expect(itemFor(otter)).toMatchObject({ state: 'resolved', outcome: 'recovered', resolvedAt });
    expect(ask(otter, incidentPage, { id }).health).toEqual({
      level: 'healthy',
      label: 'Resolved',
    });
    expect(activityFor(otter, id)).toEqual(['opened the incident', 'resolved the incident']);
    const totals = (asker: Asker, owner: string[] = []) => {
      const { open, resolved } = ask(asker, incidentsPage, { owner });
      return [open.total, resolved.total, countOpen(asker, owner)];
    };
    expect([totals(otter), totals(admin, ['otter'])]).toEqual([
      [0, 1, 0],
      [0, 1, 0],
    ]);
    expect([totals(zebra), totals(admin), totals(admin, ['zebra'])]).toEqual(
      Array(3).fill([1, 0, 1]),
    );
    expect(itemFor(admin).title).toMatch(/: zebra\/web$/);
  });

  it('shows a tenant who is affected later the times of their own fault', async () => {
    const { lab, zebra, otter, set } = await failingFor('otter');
    lab.pass('10m');
    const joinedAt = formatTime(lab.now);
    set('zebra', true);
    expect(itemFor(zebra).openedAt >= joinedAt).toBe(true);
    expect(itemFor(otter).openedAt < joinedAt).toBe(true);
  });
});

describe('the list', () => {
  it.each([false, true])(
    "names only the chosen owner's part, when the disk refuses writes: %s",
    async (isUnsaved) => {
      const { lab, admin, id } = await failingFor('otter', 'zebra');
      await ask(admin, share, { request: { query: { subject: 'incident', id } } });
      if (isUnsaved) lab.evaluator.incidents.unsaved.add(lab.evaluator.incidents.recent[0]!);
      const page = ask(admin, incidentsPage, { owner: 'zebra' });
      expect([page.open.total, JSON.stringify(page).includes('otter')]).toEqual([1, false]);
      expect(() => ask(admin, listIncidents, { owner: 'zebra', environment: 'moon' })).toThrow(
        'moon',
      );
    },
  );

  it('pages the open incidents, with the worst first', async () => {
    const { lab, admin } = await failingFor('otter');
    const { finding } = lab.evaluator.incidents.recent[0]!.members[0]!;
    for (let index = 0; index < 120; index += 1)
      lab.store.incidents.put(
        incidentWith([{ ...finding, severity: 'warning' }], {
          id: `w${index}`,
          openedAt: lab.now + 1,
        }),
      );
    const pages = [1, 2, 3].map((openPage) => ask(admin, incidentsPage, { openPage }).open);
    const rows = pages.flatMap(({ items }) => items);
    expect([pages[0]!.total, new Set(rows.map(({ id }) => id)).size, rows[0]!.severity]).toEqual([
      121,
      121,
      'critical',
    ]);
  });
});

describe('a link', () => {
  const open = (asker: Asker, path?: string) =>
    ask(asker, sharedFile, { token: path!.split('/')[2] });

  it('opens for each affected tenant with only their part, and for nobody else', async () => {
    const { admin, tenant, otter, id, set } = await failingFor('otter', 'yak', 'zebra');
    const query = { subject: 'incident', id };
    await ask(otter, addNote, { id, text: 'Rotating the password' });
    await ask(admin, addNote, { id, text: 'The registry is down' });
    set('yak', false);
    expect(ask(admin, sharePreview, query).readers).toEqual(['otter', 'yak', 'zebra']);
    const { path } = await ask(admin, share, { request: { query } });
    const [one, two] = await Promise.all(
      [otter, tenant('yak', 'zebra')].map((each) => open(each, path).text()),
    );
    expect(one).toMatch(/otter\/web[^]*Rotating the password[^]*The registry is down/);
    expect(one).not.toMatch(/yak|zebra/);
    expect(two).toMatch(/<h1>[^<]*zebra\/web<[^]*Not yet \(zebra\)[^]*yak\/web/);
    expect(two!.match(/The registry is down/g)).toHaveLength(1);
    expect(two).not.toMatch(/otter|Rotating/);
    expect(open(tenant('outsider'), path).status).toBe(404);
    await ask(admin, revoke, { id: ask(admin, incidentsPage).shares.items[0]!.id });
    expect([open(otter, path).status, admin.runtime.store.shares.parts(1, ['otter'])]).toEqual([
      404,
      [],
    ]);
  });

  it('can be found by paging through the list, however many links there are', async () => {
    const { admin, otter, zebra, id } = await failingFor('otter', 'zebra');
    for (let index = 0; index < 107; index += 1) {
      const author = { ...otter, caller: { ...otter.caller, signedInAs: `author-${index}` } };
      await ask(author, share, { request: { query: { subject: 'incident', id } } });
    }
    const listed = [1, 2, 3, 4, 5, 6].flatMap(
      (linksPage) => ask(otter, incidentsPage, { linksPage }).shares.items,
    );
    expect(new Set(listed.map((each) => each.id)).size).toBe(107);
    const oldest = { id: listed.at(-1)!.id };
    expect((await ask(zebra, revoke, oldest)).error).toBe('There is no such link.');
    expect((await ask(otter, revoke, oldest)).error).toBeNull();
    expect([admin, zebra].map((each) => ask(each, incidentsPage).shares.total)).toEqual([106, 0]);
  });

  it('asks for a sign-in only if it is private and still valid', async () => {
    const { lab, admin, id } = await failingFor('otter');
    admin.runtime.settings.publicLinks = true;
    const tokens: string[] = [];
    for (const isPublic of [false, true]) {
      const request = { query: { subject: 'incident', id }, isPublic, lifetime: '1h' };
      tokens.push((await ask(admin, share, { request })).path!.split('/')[2]!);
    }
    const needSignIn = () =>
      tokens.map((token) => createViewer(admin.runtime, admin.caller).shares.needsSignIn(token));
    expect(needSignIn()).toEqual([true, false]);
    lab.now += 2 * 3_600_000;
    expect(needSignIn()).toEqual([false, false]);
  });
});

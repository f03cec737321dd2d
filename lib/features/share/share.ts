import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { z } from 'zod';
import { toPatch } from '@/lib/auth/permissions';
import { done, refused, rejected, type ActionResult } from '@/lib/auth/scope/audited';
import { ViewError } from '@/lib/auth/scope/view-error';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { LINK_LIFETIMES } from '@/lib/features/actions/limits';
import { write } from '@/lib/features/operation';
import type { LinkSnapshots } from '@/lib/store/share-store';
import { parseDuration } from '@/lib/text/time';
import {
  snapshotQuery,
  takeSnapshot,
  type SnapshotQuery,
  type TakenSnapshot,
} from './take-snapshot';

const requestSchema = z.object({
  query: z
    .record(z.string(), z.string().max(1000))
    .transform((query): unknown => query)
    .pipe(snapshotQuery),
  lifetime: z.enum(LINK_LIFETIMES).default('30d'),
  isPublic: z.boolean().default(false),
});

export type ShareResult = ActionResult & { path?: string };

/**
 * A snapshot includes related objects, such as the controller, that the subject's tenants may not see. So a link
 * also stores a second snapshot, taken with access to the subject's namespaces only.
 */
function withNarrowCopy(viewer: Viewer, query: SnapshotQuery): TakenSnapshot {
  const taken = takeSnapshot(viewer, query);
  const { report, home } = taken;
  if (report.namespaces.every((namespace) => home.includes(namespace))) return taken;
  const narrow = takeSnapshot(viewer.confinedTo(report.cluster, home), query).report;
  return { ...taken, report: { ...report, narrow } };
}

/** For an incident in several namespaces, takes the snapshot that the tenants of each one will see. */
async function takeParts(
  viewer: Viewer,
  query: SnapshotQuery,
  { report, home }: TakenSnapshot,
): Promise<LinkSnapshots['parts']> {
  const parts: LinkSnapshots['parts'] = {};
  for (const namespace of home.length > 1 ? home : []) {
    const tenant = viewer.confinedTo(report.cluster, [namespace]);
    // A finding can be hidden from the tenants of its own namespace, when all that it says is about others.
    if (query.subject === 'incident' && tenant.incidents.get(query.id))
      parts[namespace] = takeSnapshot(tenant, query).report;
    await yieldToOthers();
  }
  return parts;
}

async function makeLink(
  viewer: Viewer,
  { query, lifetime, isPublic }: z.infer<typeof requestSchema>,
): Promise<ShareResult> {
  const taken = await viewer.settled((settled) => withNarrowCopy(settled, query));
  const { report, about } = taken;
  const intent = {
    ...about,
    namespace: about.namespace ?? '',
    cluster: report.cluster,
    action: 'share',
  } as const;
  let path: string | undefined;
  const result = await viewer.audited(intent, async (authorise, { at }) => {
    if (viewer.caller.cannotShare) return refused('denied', viewer.caller.cannotShare);
    if (isPublic && !viewer.server.publicLinks)
      return refused('denied', 'Tagtrail was not started with --public-links.');
    // Anyone who can see something may share it, so no permission is checked.
    const writer = await authorise();
    const parts = await takeParts(viewer, query, taken);
    path = `/share/${writer.addShare({ report, parts }, at + (parseDuration(lifetime) ?? 0), isPublic)}`;
    return done(`Made a ${isPublic ? 'public ' : ''}link for ${lifetime}.`);
  });
  return { ...result, path };
}

export const share = write({
  name: 'createLink',
  input: z.object({ request: requestSchema }),
  complaints: { request: 'That is not something that Tagtrail can share.' },
  async run(viewer, { request }): Promise<ShareResult> {
    const excess = viewer.refusalToKeep();
    if (excess) return rejected(excess);
    return makeLink(viewer, request).catch((error: unknown) => {
      if (error instanceof ViewError) return rejected(error.message);
      throw error;
    });
  },
});

const NO_LINK = 'There is no such link.';

export const revoke = write({
  name: 'revokeLink',
  input: z.object({ id: z.number() }),
  complaints: { id: NO_LINK },
  async run(viewer, { id }): Promise<ActionResult> {
    const found = viewer.shares.get(id);
    if (!found) return rejected(NO_LINK);
    const { cluster, about, actor } = found;
    return viewer.audited({ ...about, cluster, action: 'revoke' }, async (authorise) => {
      const writer = await (actor === viewer.caller.signedInAs
        ? authorise()
        : authorise(toPatch(about)));
      writer.revokeShare(id);
      return done('Revoked, and its snapshot deleted.');
    });
  },
});

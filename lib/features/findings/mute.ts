import { z } from 'zod';
import { permissionToPatch } from '@/lib/auth/permissions';
import {
  succeededProgress,
  rejectedResult,
  type ActionResult,
  type PlannedWrite,
} from '@/lib/auth/scope/audited';
import type { Viewer } from '@/lib/auth/scope/viewer';
import type { Writer } from '@/lib/auth/scope/writer';
import { MAX_REASON_LENGTH, MUTE_LENGTHS } from '@/lib/features/actions/limits';
import { write } from '@/lib/features/operation';
import type { FindingHead } from '@/lib/model/finding';
import { redact } from '@/lib/text/redact';
import { parseDuration } from '@/lib/text/time';

const NO_FINDING = 'That finding is no longer reported.';

async function actOnFinding(
  viewer: Viewer,
  id: string,
  intent: Pick<PlannedWrite, 'action' | 'reason'>,
  act: (writer: Writer, finding: FindingHead, at: number) => string,
): Promise<ActionResult> {
  const finding = viewer.clusters
    .flatMap(({ findings }) => findings)
    .find((each) => each.id === id);
  if (!finding) return rejectedResult(NO_FINDING);
  const { object } = finding;
  return viewer.audited(
    { ...object, ...intent, namespace: object.namespace ?? '' },
    async (authorise, { at }) =>
      succeededProgress(act(await authorise(permissionToPatch(object)), finding, at)),
  );
}

/**
 * Mutes a finding for a limited time. A muted finding is still reported, but it opens no incident and sends
 * no chat message.
 */
export const mute = write({
  name: 'mute',
  input: z.object({
    options: z.object({
      length: z.enum(MUTE_LENGTHS),
      reason: z.string().trim().min(1).max(MAX_REASON_LENGTH).transform(redact),
    }),
    id: z.string(),
  }),
  complaints: {
    options: `To mute a finding, choose a duration and give a reason of up to ${MAX_REASON_LENGTH} characters.`,
    id: NO_FINDING,
  },
  run: (viewer, { id, options: { length, reason } }) =>
    actOnFinding(viewer, id, { action: 'mute', reason }, (writer, { code }, at) => {
      writer.mute(id, at + (parseDuration(length) ?? 0), reason);
      return `Muted ${code} for ${length}.`;
    }),
});

export const unmute = write({
  name: 'unmute',
  input: z.object({ id: z.string() }),
  complaints: { id: NO_FINDING },
  run: (viewer, { id }) =>
    actOnFinding(viewer, id, { action: 'unmute' }, (writer, { code }) => {
      writer.unmute(id);
      return `Unmuted ${code}.`;
    }),
});

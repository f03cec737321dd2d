// Collects a goroutine dump and the last log lines from a controller's pod.
import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import { countSignatures, type Goroutines } from '@/lib/analysis/goroutines/groups';
import { parseDump } from '@/lib/analysis/goroutines/parse-dump';
import { SIGNATURES } from '@/lib/analysis/goroutines/signatures';
import type { Pod } from '@/lib/model/controller-objects';
import { statusOf, type KubeApi } from '@/lib/sources/kube/api';
import { readLog } from '@/lib/sources/logs/read-log';
import type { CaptureContent } from '@/lib/store/capture-store';
import type { Action } from '@/lib/store/entry';
import type { Store } from '@/lib/store/store';
import { SECOND } from '@/lib/text/time';
import { count, listOf, messageOf, numeral } from '@/lib/text/words';

/** Only debug=2 says how long each goroutine has waited. */
const DUMP = { path: '/debug/pprof/goroutine?debug=2', timeout: 15 * SECOND };
const LOG_LINES = 200;
const MAX_GROUPS = 500;

export type ControllerEvidence = CaptureContent & { dump: Buffer | null };

export async function readGoroutines(
  api: KubeApi,
  pod: Pod,
): Promise<{ goroutines: Goroutines; dump: Buffer }> {
  const gzip = createGzip();
  const compressed = buffer(gzip);
  async function* copied(): AsyncGenerator<string> {
    for await (const piece of api.podGet(pod, DUMP)) {
      gzip.write(piece);
      yield piece;
    }
  }
  const { total, groups } = await parseDump(copied()).finally(() => gzip.end());
  const kept = groups.filter(({ signature }, index) => index < MAX_GROUPS || signature);
  return { goroutines: { total, groups: kept }, dump: await compressed };
}

function describeDumpError(error: unknown): string {
  const status = statusOf(error);
  if (status === 403)
    return `${messageOf(error)} To capture goroutine dumps, grant Tagtrail get and create on pods/portforward.`;
  return status ? messageOf(error) : `Cannot read the goroutine dump: ${messageOf(error)}.`;
}

/** Never rejects, because a restart must still go ahead when the pod is too unhealthy to respond. */
export async function gatherEvidence(api: KubeApi, pod: Pod): Promise<ControllerEvidence> {
  const [read, log] = await Promise.all([
    readGoroutines(api, pod).catch(describeDumpError),
    readLog(api, pod, { tail: LOG_LINES, previous: !pod.running && pod.restarts > 0 }),
  ]);
  const hasDump = typeof read !== 'string';
  return {
    ...(hasDump ? read : { goroutines: null, dump: null }),
    log: log.lines,
    problems: [...(hasDump ? [] : [read]), ...(log.problem ? [log.problem] : [])],
  };
}

export function summariseCapture({ goroutines, log }: CaptureContent): string {
  if (!goroutines) return `${count(log.length, 'log line')} saved, but no goroutine dump`;
  const known = countSignatures(goroutines).map(
    (each) => `${numeral(each.count)} in ${SIGNATURES[each.signature].phrase}`,
  );
  return `${count(goroutines.total, 'goroutine')}${known.length > 0 ? `, ${listOf(known)}` : ''}`;
}

export function saveEvidence(
  store: Store,
  cluster: string,
  action: Action,
  pod: string,
  { dump, ...content }: ControllerEvidence,
): void {
  const { id, at, actor, namespace, name } = action;
  const occasion = action.action === 'restart' ? 'restart' : 'capture';
  store.transaction(() => {
    const capture = {
      cluster,
      namespace,
      name,
      at,
      pod,
      actor,
      occasion,
      summary: summariseCapture(content),
    } as const;
    store.audit.attachCapture(id, store.captures.add(capture, content, dump));
  });
}

import type { Pod } from '@/lib/model/controller-objects';
import { idOf, type FluxObject } from '@/lib/model/objects';
import { statusOf, type KubeApi, type LogQuery } from '@/lib/sources/kube/api';
import { forEachLine } from '@/lib/text/lines';
import { messageOf } from '@/lib/text/words';
import { parseLogLine, type LogLine } from './log-line';

const LINES_KEPT = 200;

/** When `problem` is set, `lines` holds what was read before the error. */
export type PodLog = { lines: LogLine[]; problem: string | null };

/** Reads the last lines of a pod's log. With `about`, it keeps only the lines about that object. */
export async function readLog(
  api: KubeApi,
  pod: Pod,
  query: LogQuery,
  about?: FluxObject,
): Promise<PodLog> {
  const lines: LogLine[] = [];
  try {
    await forEachLine(api.podLog(pod, query), (raw) => {
      if (!raw.trim() || (about && !raw.includes(about.name))) return;
      const line = parseLogLine(raw);
      const isWanted = !about || (line.object && idOf(line.object) === idOf(about));
      if (isWanted && lines.push(line) > LINES_KEPT) lines.shift();
    });
    return { lines, problem: null };
  } catch (error) {
    const remedy =
      statusOf(error) === 403 ? ' Grant get on pods/log to the account that Tagtrail uses.' : '';
    return { lines, problem: `Cannot read the log of ${pod.name}: ${messageOf(error)}${remedy}` };
  }
}

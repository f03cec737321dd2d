import { setTimeout as sleep } from 'node:timers/promises';
import { shortCommit, STAGES, type StageName } from '@/lib/analysis/trace/stage';
import { ViewError } from '@/lib/auth/scope/view-error';
import type { Arrival } from '@/lib/features/apps/arrival';
import { keyOf } from '@/lib/model/objects';
import { InputError } from '@/lib/text/input-error';
import { formatDuration, MINUTE, SECOND } from '@/lib/text/time';
import { listOf } from '@/lib/text/words';
import { askServer } from './ask-server';
import { toClusterOptions } from './cluster-options';
import { formatFinding, printable } from './format-finding';
import type { WaitOptions } from './live-commands';
import type { Source } from './wait-sources';

const EXIT_CODES = { reached: 0, blocked: 1, timeout: 3, superseded: 4 };

/**
 * How long each outcome must persist before `wait` exits with it. Markers and pods are read slightly later
 * than the Flux objects, and may change the outcome.
 */
const MIN_OUTCOME_DURATION = {
  reached: 0,
  superseded: SECOND,
  blocked: 3 * SECOND,
  unknown: 30 * SECOND,
  waiting: Infinity,
};

/**
 * How long to keep retrying for the first answer. It counts from the first failure, which may itself have taken longer.
 * After the first answer, a lost connection is retried until `--timeout`.
 */
const FIRST_ANSWER_TIMEOUT = 10 * SECOND;

async function openSource(options: WaitOptions): Promise<Source> {
  const { image, commit, policy, environment, stage, waitForMerge } = options;
  const query = { image, commit, policy, environment, stage, waitForMerge };
  if (options.server)
    return {
      ask: () => askServer<Arrival>(options, '/api/v1/arrival', query),
      pause: SECOND / 2,
      isStarting: () => false,
      stop: () => undefined,
    };
  const [{ followApps, followEverything }, { connectToClusters, withMarkerCache }] =
    await Promise.all([import('./wait-sources'), import('./read-clusters')]);
  // Metrics are skipped because they would only add detail about a stall, and never change the outcome.
  const connections = connectToClusters(
    { ...toClusterOptions(options), noMetrics: true },
    'use a Tagtrail server with --server',
  );
  return (image || policy.length > 0 ? followApps : followEverything)(
    withMarkerCache(connections, options),
    query,
  );
}

/** Prints each stage that the tag completes, and what the tag is waiting for whenever that changes. */
class ProgressLog {
  private readonly shown = new Set<string>();
  private readonly startedAt = Date.now();

  printOnce(line: string): void {
    // A line that differs only in how long ago something happened is not news.
    const key = line.replace(/(\d+[dhms] )+ago \([^)]*\)/g, '');
    if (this.shown.has(key)) return;
    this.shown.add(key);
    process.stderr.write(
      `${formatDuration(Date.now() - this.startedAt).padStart(7)}  ${printable(line)}\n`,
    );
  }

  show({ items, detail }: Arrival, target: StageName): void {
    if (detail) this.printOnce(detail);
    for (const item of items) {
      const app = `${keyOf(item)}${items.some(({ cluster }) => cluster !== item.cluster) ? ` on ${item.cluster}` : ''}`;
      if (item.commit && item.tag) this.printOnce(`${app}  built as ${item.image}:${item.tag}`);
      const stages = item.stages.slice(0, STAGES.indexOf(target) + 1);
      const next = stages.find(({ state }) => state !== 'done');
      for (const { name } of stages.slice(0, next && stages.indexOf(next)))
        this.printOnce(`${app}  ${name}`);
      if (next) this.printOnce(`${app}  not ${next.name} yet. ${next.detail}`);
    }
  }
}

function keepViewError(error: unknown): ViewError {
  if (error instanceof ViewError) return error;
  throw error;
}

async function follow(
  source: Source,
  log: ProgressLog,
  { timeout, stage, output }: WaitOptions,
): Promise<Omit<Arrival, 'outcome'> & { outcome: keyof typeof EXIT_CODES }> {
  const startedAt = Date.now();
  let last: (Arrival & { since: number }) | undefined;
  let firstFailedAt: number | undefined;
  for (; ; await sleep(source.pause)) {
    const hasTimedOut = Date.now() - startedAt >= timeout;
    const answer = await source.ask().catch(keepViewError);
    if (answer instanceof ViewError) {
      // Keep waiting while the clusters are first being read, so that even `--timeout 0` gets one answer.
      if (!last && source.isStarting() && Date.now() - startedAt < Math.max(timeout, MINUTE))
        continue;
      firstFailedAt ??= Date.now();
      if (
        answer.status !== 503 ||
        hasTimedOut ||
        (!last && Date.now() - firstFailedAt > FIRST_ANSWER_TIMEOUT)
      )
        throw new InputError(answer.message);
      log.printOnce(`${answer.message} Trying again.`);
      continue;
    }
    const { outcome, items } = answer;
    last = { ...answer, since: last?.outcome === outcome ? last.since : Date.now() };
    log.show(answer, stage);
    if (!hasTimedOut && Date.now() - last.since < MIN_OUTCOME_DURATION[outcome]) continue;
    if (outcome !== 'unknown') {
      const showsFindings = output === 'json' || outcome === 'blocked' || outcome === 'waiting';
      const explained = showsFindings && (await source.askWithFindings?.().catch(keepViewError));
      const final = explained && !(explained instanceof ViewError) ? explained : answer;
      if (final.outcome !== outcome) continue;
      return { ...final, outcome: outcome === 'waiting' ? 'timeout' : outcome };
    }
    const why = items
      .map(({ stages }) => stages[STAGES.indexOf(stage)])
      .find((each) => each?.state === 'unknown')?.detail;
    throw new InputError(
      `Tagtrail cannot tell whether the tag is ${stage}. ${why} Use --stage to wait for an earlier stage.`,
    );
  }
}

function explainStop(item: Arrival['items'][number], isSuperseded: boolean): string[] {
  const { commit, tag, stages, stoppedAt } = item;
  const stop = commit && !tag ? 'scanned' : isSuperseded ? 'selected' : stoppedAt;
  return [commit?.summary, stages.find(({ name }) => name === stop)?.detail].flatMap((line) =>
    line ? `${keyOf(item)}: ${line}` : [],
  );
}

/** Returns the exit code. */
export async function wait(options: WaitOptions): Promise<number> {
  const { image, commit, stage, timeout } = options;
  const subject = commit ? `Commit ${shortCommit(commit)}` : image;
  const log = new ProgressLog();
  log.printOnce(
    `Waiting up to ${formatDuration(timeout)} for ${commit ? `commit ${shortCommit(commit)}` : image} to be ${stage}.`,
  );
  const source = await openSource(options);
  const result = await follow(source, log, options).finally(() => source.stop());
  const { outcome, items, findings, detail } = result;
  const headlines = {
    reached: `${subject} is ${stage} in ${listOf(items.map(keyOf))}.`,
    blocked: `${subject} is blocked, and will not be ${stage} until someone acts on the cause below.`,
    timeout: `${subject} is not ${stage} after ${formatDuration(timeout)}.`,
    superseded: commit
      ? `${subject} was replaced by a later build.`
      : `${subject} was superseded by a newer tag.`,
  };
  const stopReasons =
    outcome === 'reached'
      ? []
      : [
          ...items.flatMap((item) => explainStop(item, outcome === 'superseded')),
          ...(detail ? [detail] : []),
          ...(outcome === 'blocked' && findings.some(({ cause }) => cause === 'awaiting-merge')
            ? ['To keep waiting until the branch is merged, pass --wait-for-merge.']
            : []),
        ];
  const text = [
    [headlines[outcome], ...stopReasons].map(printable).join('\n'),
    ...(outcome === 'superseded' ? [] : findings).map((each) =>
      formatFinding(each, false, (_, plainText) => plainText),
    ),
  ];
  process.stdout.write(
    `${options.output === 'json' ? JSON.stringify(result, null, 2) : text.join('\n\n')}\n`,
  );
  return EXIT_CODES[outcome];
}
